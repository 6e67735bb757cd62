// One application in several frameworks: `apps.js NAME PORT`. It runs in a folder that has the
// manual's recipes, with or without their guard.

import { createServer } from "node:http";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";

const [name, port] = process.argv.slice(2);
const { app } = await import(resolve(`${name}.js`));

if (name === "express") {
  app.use(async (request, response) => {
    if (request.path.startsWith("/admin") && !request.get("authorization"))
      return response.sendStatus(401);
    response.write(request.originalUrl);
    response.end(await buffer(request));
  });
  app.listen(Number(port), "127.0.0.1");
} else {
  app.all("*", async (context) => context.text(context.req.path + (await context.req.text())));
  createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = ["GET", "HEAD"].includes(method) ? null : await buffer(incoming);
    const response = await app.fetch(
      new Request(`http://${headers.host}${url}`, { method, headers, body }),
    );
    outgoing.writeHead(response.status, [...response.headers].flat()).end(await response.text());
  }).listen(Number(port), "127.0.0.1");
}
