# Dynamic configuration. Put doorsign@file first in each site's router's middlewares, and start
# Traefik with these flags. In the last, write the name of your sites' entry point for "web".
#
#   --entryPoints.doorsign.address=127.0.0.1:SPARE_PORT
#   --entryPoints.doorsign.forwardedHeaders.trustedIPs=127.0.0.1
#   --entryPoints.web.forwardedHeaders.connection=User-Agent
#
# forwardAuth cannot fail open, so it asks through an entry point where a fault becomes a 200.
http:
  middlewares:
    doorsign:
      chain:
        middlewares: [doorsign-clean, doorsign-ask]
    # A CDN's word on the client's address counts, but not a client's word on its path or method.
    doorsign-clean:
      headers:
        customRequestHeaders:
          X-Forwarded-Uri: ""
          X-Forwarded-Method: ""
          # A client could hide its name by listing User-Agent here. Without an Upgrade header,
          # this value means nothing, and with one it keeps WebSockets working.
          Connection: Upgrade
    doorsign-ask:
      forwardAuth:
        address: "http://127.0.0.1:SPARE_PORT/auth"
        trustForwardHeader: true
        authRequestHeaders: [User-Agent, X-Forwarded-For, X-Forwarded-Host]
    doorsign-open:
      errors:
        status: ["400-402", "404-428", "430-599"]
        statusRewrites:
          "400-599": 200
        service: noop@internal
        query: /
  routers:
    doorsign:
      entryPoints: [doorsign]
      rule: Path(`/auth`)
      priority: 1000000
      middlewares: [doorsign-open]
      service: doorsign
  services:
    doorsign:
      loadBalancer:
        serversTransport: doorsign
        servers:
          - url: "http://GUARD"
  serversTransports:
    doorsign:
      forwardingTimeouts:
        dialTimeout: 500ms
        responseHeaderTimeout: 500ms
