"""The simulated part of the sandbox: what kubelets, a storage driver and a load balancer would report."""
