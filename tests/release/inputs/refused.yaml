# Fields that a CRD accepts, but the API server refuses in the child. These are rendered, and never previewed.
kind: List
items:
  - apiVersion: app.treesir.pub.treesir.pub/v1alpha1
    kind: AppService
    metadata: {name: web-refused}
    spec:
      size: 1
      image: web:1
      readinessProbe: {exec: {command: [check]}, terminationGracePeriodSeconds: 8}
