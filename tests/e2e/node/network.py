"""The node's name and addresses. They exist only inside its namespaces, so every node has the same."""

NAME = "upkeep-node"
IP = "10.200.0.1"
POD_RANGE = "10.244.0.0/24"
SERVICE_RANGE = "10.96.0.0/16"
API_SERVICE_IP = "10.96.0.1"
