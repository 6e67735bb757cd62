#!/usr/bin/env node
// `npx doorsign`: runs the real command, which is in a package for each platform.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

const name = `doorsign-${process.platform}-${process.arch}`;

/** @param {string} problem */
function fail(problem) {
  console.error(`error: ${problem}`);
  process.exit(2);
}

let command = "";
try {
  command = require.resolve(`${name}/doorsign${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  fail(
    `the command is in the package ${name}, which is not installed. Install it too, and do not omit optional packages.`,
  );
}

const child = spawn(command, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${command}: ${error.message}`));
child.on("exit", (status, signal) =>
  process.exit(status ?? 128 + constants.signals[signal ?? "SIGKILL"]),
);
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // A terminal sends Ctrl-C to the command too, and a second one would cut its clean-up short.
  process.on(signal, () => (signal === "SIGINT" && isatty(2)) || child.kill(signal));
}
