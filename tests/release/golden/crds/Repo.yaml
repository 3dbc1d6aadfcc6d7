apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: repos.application.kubesphere.io}
spec:
  group: application.kubesphere.io
  names:
    categories: [upkeep]
    kind: Repo
    listKind: RepoList
    plural: repos
    shortNames: [repo]
    singular: repo
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .metadata.labels.kubesphere\.io/workspace, name: Workspace, type: string}
    - {jsonPath: .status.upstreamURL, name: URL, type: string}
    - {jsonPath: .status.state, name: State, type: string}
    - {jsonPath: .status.versions, name: Versions, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, priority: 1, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    name: v2
    schema: null
    served: true
    storage: true
    subresources:
      status: {}
