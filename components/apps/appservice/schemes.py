"""Tells whether a port speaks HTTP, as far as its spec shows."""

from upkeep.components.apps.appservice.spec.routing import ServicePort

_HTTP = {"http": "http", "http2": "http", "h2c": "http", "web": "http", "ws": "http", "https": "https", "wss": "https"}
_OTHER_SERVERS = {
    "amqp": 5672,
    "cassandra": 9042,
    "dns": 53,
    "grpc": 50051,
    "kafka": 9092,
    "ldap": 389,
    "memcached": 11211,
    "mongodb": 27017,
    "mqtt": 1883,
    "mssql": 1433,
    "mysql": 3306,
    "nats": 4222,
    "oracle": 1521,
    "postgres": 5432,
    "redis": 6379,
    "smtp": 25,
    "ssh": 22,
    "zookeeper": 2181,
}


def scheme_of(entry: ServicePort) -> str:
    """Returns `http`, `https` or `tcp`, by the port's `appProtocol`, else by its name, else by its numbers."""
    if entry.app_protocol:
        return _HTTP.get(entry.app_protocol.lower().removeprefix("kubernetes.io/"), "tcp")
    first_word = (entry.name or "").partition("-")[0]
    if first_word in _HTTP:
        return _HTTP[first_word]
    if first_word.startswith(tuple(_OTHER_SERVERS)):
        return "tcp"
    if entry.port in (80, 443):
        return "https" if entry.port == 443 else "http"
    return "tcp" if {entry.port, entry.target_port} & set(_OTHER_SERVERS.values()) else "http"
