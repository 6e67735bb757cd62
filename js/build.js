// Writes the package into dist/: the modules, and the same JavaScript for each kind of runtime.
// Those differ only in how they load a module.

import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildModules, root } from "./cargo.js";
import { compile } from "./tsc.js";

const MODULES = ["rules", "gate", "guard", "owner"];

/** @type {Record<string, (path: string, bytes?: Buffer) => string>} */
const LOADERS = {
  // CommonJS serves `import` too, so that both get the same classes.
  node: (path) => `exports.load = () =>
  new WebAssembly.Module(require("node:fs").readFileSync(require("node:path").join(__dirname, "${path}")));`,
  // Every bundler can take JavaScript, with no plug-in.
  bundler: (_, bytes) => `export const load = () =>
  new WebAssembly.Module(Uint8Array.from(atob("${bytes.toString("base64")}"), (letter) => letter.charCodeAt(0)));`,
  browser: (path) => `const response = await fetch(new URL("${path}", import.meta.url));
const compiled = await WebAssembly.compile(await response.arrayBuffer());
export const load = () => compiled;`,
  // Edge workers may not compile, and are given a module that is compiled already.
  worker: (path) => `import compiled from "${path}";
export const load = () => compiled;`,
};

/** @param {string} path @param {string | Buffer} content */
function write(path, content) {
  mkdirSync(dirname(join(root, "dist", path)), { recursive: true });
  writeFileSync(join(root, "dist", path), content);
}

const built = buildModules(MODULES);
for (const folder of ["wasm", "vercel", ...Object.keys(LOADERS)]) {
  rmSync(join(root, "dist", folder), { recursive: true, force: true });
}
compile("-p", "js", "--module", "commonjs", "--outDir", "dist/node");
write("node/package.json", '{ "type": "commonjs" }\n');
compile("-p", "js/tsconfig.web.json", "--outDir", "dist/bundler");
for (const runtime of ["browser", "worker"]) {
  cpSync(join(root, "dist/bundler"), join(root, "dist", runtime), { recursive: true });
}
for (const name of MODULES) {
  const bytes = readFileSync(join(built, `${name}.wasm`));
  write(`wasm/${name}.wasm`, bytes);
  for (const [runtime, loader] of Object.entries(LOADERS)) {
    write(`${runtime}/wasm/${name}.js`, `${loader(`../../wasm/${name}.wasm`, bytes)}\n`);
  }
}

// Frameworks bundle the guard for Node too, and would not find a module beside it.
const inlined = LOADERS.bundler("", readFileSync(join(built, "guard.wasm")));
write("node/wasm/guard.js", `${inlined.replace("export const load", "exports.load")}\n`);
// Vercel's edge runtime has a spelling of its own for a compiled module.
for (const name of [
  "guard.js",
  "guard.d.ts",
  "arguments.js",
  "arguments.d.ts",
  "module.js",
  "module.d.ts",
]) {
  write(`vercel/${name}`, readFileSync(join(root, "dist/bundler", name)));
}
write("vercel/wasm/guard.js", `${LOADERS.worker("../../wasm/guard.wasm?module")}\n`);
