apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: appservices.app.treesir.pub.treesir.pub}
spec:
  group: app.treesir.pub.treesir.pub
  names:
    categories: [upkeep]
    kind: AppService
    listKind: AppServiceList
    plural: appservices
    singular: appservice
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .status.availableReplicas, name: Available, type: string}
    - {jsonPath: .status.url, name: URL, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, priority: 1, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    name: v1alpha1
    schema: null
    served: true
    storage: true
    subresources:
      scale: {labelSelectorPath: .status.selector, specReplicasPath: .spec.size, statusReplicasPath: .status.replicas}
      status: {}
