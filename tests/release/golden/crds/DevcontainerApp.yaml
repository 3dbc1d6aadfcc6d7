apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: devcontainerapps.devcontainer.devstar.cn}
spec:
  group: devcontainer.devstar.cn
  names:
    categories: [upkeep]
    kind: DevcontainerApp
    listKind: DevcontainerAppList
    plural: devcontainerapps
    singular: devcontainerapp
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .status.sshCommand, name: SSH, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, priority: 1, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    name: v1
    schema: null
    served: true
    storage: true
    subresources:
      status: {}
