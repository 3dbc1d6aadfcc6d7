name: own-program
description: upkeep's components among a team's own resources
runtime: python
config:
  # Without this, a new certificate or address in `kubernetes:kubeconfig` replaces every object, claims included.
  kubernetes:clusterIdentifier:
    value: own-program
  # Without these the provider replaces a changed Secret or ConfigMap, deleting it first.
  kubernetes:enableConfigMapMutable:
    value: true
  kubernetes:enableSecretMutable:
    value: true
  # Without this, a provider from 4.29 on cannot take back a claim that the stack kept.
  kubernetes:upsertExistingObjects:
    value: true
