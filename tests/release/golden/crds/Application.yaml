apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.application.kubesphere.io}
spec:
  group: application.kubesphere.io
  names:
    kind: Application
    listKind: ApplicationList
    plural: applications
    shortNames: [app]
    singular: application
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - {jsonPath: .metadata.labels.application\.kubesphere\.io/repo-name, name: Repo, type: string}
    - {jsonPath: .metadata.labels.kubesphere\.io/workspace, name: Workspace, type: string}
    - {jsonPath: .spec.appType, name: AppType, type: string}
    - {jsonPath: .status.state, name: State, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    name: v2
    schema: null
    served: true
    storage: true
    subresources:
      status: {}
