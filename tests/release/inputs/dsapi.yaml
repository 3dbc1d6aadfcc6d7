kind: List
items:
  - &app
    apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
    kind: DSApi
    metadata: {name: ds-minimal}
    spec:
      datasource:
        <<: &database {drive_name: org.postgresql.Driver, url: "jdbc:postgresql://postgres/ds", username: ds}
        password: only-an-example

  - <<: *app
    metadata: {name: ds-full, namespace: full}
    spec:
      datasource: {<<: *database, password: only-an-example}
      version: 3.2.2
      repository: example/scheduler-api
      replicas: 2
      zookeeper_connect: zookeeper:2181
      node_port: 30345
      paused: false
      log_pvc_name: logs
      service_account: scheduler
      schema_job: {repository: example/schema}
      deployment:
        labels: {team: data}
        annotations: {example.com/contact: data}
        envs:
          - {name: MODE, value: first}
          - {name: COLOUR, valueFrom: {configMapKeyRef: {name: options, key: colour, optional: true}}}
          - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password, optional: false}}}
          - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
          - {name: MEMORY, valueFrom: {resourceFieldRef: {containerName: ds-api, resource: limits.memory, divisor: 1Mi}}}
          - {name: MODE, value: last}
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 2Gi}}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - &nodes
                  matchExpressions: [{key: example.com/pool, operator: NotIn, values: [batch]}]
                  matchFields: [{key: metadata.name, operator: NotIn, values: [retired]}]
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: *nodes}]
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - &pods
                topologyKey: kubernetes.io/hostname
                labelSelector: &selector
                  matchLabels: {app: ds-api}
                  matchExpressions: [{key: tier, operator: NotIn, values: [batch]}]
                matchLabelKeys: [track]
                mismatchLabelKeys: [tenant]
                namespaces: [full]
                namespaceSelector: *selector
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 20, podAffinityTerm: *pods}]
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{<<: *pods, topologyKey: example.com/rack}]
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 30, podAffinityTerm: *pods}]
        tolerations: [{key: example.com/spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 60}]

  - <<: *app
    metadata: {name: ds-own-secret, namespace: other}
    spec:
      datasource:
        drive_name: com.mysql.cj.jdbc.Driver
        url: jdbc:mysql://mysql/ds
        username: ds
        password_secret: {name: login, key: password}
      schema_job: {}

  - <<: *app
    metadata: {name: ds-template, namespace: template}
    spec:
      datasource: {<<: *database, password: only-an-example}
      schema_job: {}
      common_labels: {team: data}
      pod_template:
        spec:
          containers:
            - {name: logs, image: "shipper:1"}
            - name: ds-api
              livenessProbe: {$patch: delete}
              volumeMounts: [{name: drivers, mountPath: /opt/drivers}]
          volumes: [{name: drivers, configMap: {name: drivers}}]
