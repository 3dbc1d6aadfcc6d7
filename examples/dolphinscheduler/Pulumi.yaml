name: dolphinscheduler
description: Apache DolphinScheduler, with PostgreSQL and ZooKeeper
runtime: python
stackConfigDir: stacks
# State stays in .pulumi/ here, with no account. A team names a shared backend, such as s3://bucket, or removes these
# two lines to use `pulumi login`.
backend:
  url: file://.
config:
  # Without this, a new certificate or address in `kubernetes:kubeconfig` replaces every object, claims included.
  kubernetes:clusterIdentifier:
    value: upkeep
  # Without these the provider replaces a changed Secret or ConfigMap, deleting it first.
  kubernetes:enableConfigMapMutable:
    value: true
  kubernetes:enableSecretMutable:
    value: true
  # Without this, a provider from 4.29 on cannot take back a claim that the stack kept.
  kubernetes:upsertExistingObjects:
    value: true
