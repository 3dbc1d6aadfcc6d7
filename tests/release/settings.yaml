browser_middleware: {middleware: {name: login, namespace: traefik}}
