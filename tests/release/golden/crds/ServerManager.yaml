apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servermanagers.server-manager.acooldomain.co}
spec:
  group: server-manager.acooldomain.co
  names:
    categories: [upkeep]
    kind: ServerManager
    listKind: ServerManagerList
    plural: servermanagers
    singular: servermanager
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .status.server.address, name: Address, type: string}
    - {jsonPath: .status.browser.url, name: Browser, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, priority: 1, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    name: v1alpha1
    schema: null
    served: true
    storage: true
    subresources:
      status: {}
