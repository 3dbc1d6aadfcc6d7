apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dsalerts.ds.apache.dolphinscheduler.dev}
spec:
  group: ds.apache.dolphinscheduler.dev
  names:
    categories: [upkeep]
    kind: DSAlert
    listKind: DSAlertList
    plural: dsalerts
    singular: dsalert
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .status.phase, name: Phase, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, priority: 1, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    name: v1alpha1
    schema: null
    served: true
    storage: true
    subresources:
      status: {}
