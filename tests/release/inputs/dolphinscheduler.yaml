kind: List
items:
  - &app
    apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
    kind: DSApi
    metadata: {name: ds-minimal}
    spec:
      version: 3.0.0-alpha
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
      deployment: &policy
        labels: {team: data}
        annotations: {example.com/contact: data}
        envs: &envs
          - {name: MODE, value: first}
          - {name: COLOUR, valueFrom: {configMapKeyRef: {name: options, key: colour, optional: true}}}
          - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password, optional: false}}}
          - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
          - {name: MEMORY, valueFrom: {resourceFieldRef: {containerName: ds-api, resource: limits.memory, divisor: 1Mi}}}
          - {name: MODE, value: last}
        resources: &resources {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 2Gi}}
        affinity: &affinity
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
        tolerations: &tolerations [{key: example.com/spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 60}]

  - <<: *app
    metadata: {name: ds-own-secret, namespace: other}
    spec:
      version: 3.0.0-alpha
      service_type: LoadBalancer
      datasource:
        drive_name: com.mysql.cj.jdbc.Driver
        url: jdbc:mysql://mysql/ds
        username: ds
        password_secret: {name: login, key: password}
      schema_job: {}

  - <<: *app
    metadata: {name: ds-template, namespace: template}
    spec:
      version: 3.0.0-alpha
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

  - <<: *app
    metadata: {name: ds-bucket, namespace: bucket}
    spec: &bucket
      datasource: &own {<<: *database, password_secret: {name: login, key: password}}
      version: 3.1.1
      resource_storage:
        s3: {bucket: files, region: eu-west-1, endpoint: "https://s3.example.com", secret_name: bucket}

  - <<: *app
    metadata: {name: ds-files, namespace: files}
    spec:
      datasource: *own
      version: 3.2.2
      wait_for_dependencies: false
      admin_password_secret: {name: login, key: admin}
      resource_storage: {pvc_name: files}

  - {<<: *app, metadata: {name: ds-version, namespace: version}, spec: {datasource: *own, version: 3.1.1}}
  - {<<: *app, kind: DSMaster, metadata: {name: master-minimal}, spec: {datasource: *own, version: 3.0.0-alpha}}
  - {<<: *app, kind: DSWorker, metadata: {name: worker-minimal}, spec: {datasource: *own, version: 3.0.0-alpha}}
  - {<<: *app, kind: DSAlert, metadata: {name: alert-minimal}, spec: {datasource: *own, version: 3.0.0-alpha}}

  - <<: *app
    kind: DSAlert
    metadata: {name: alert-full, namespace: full}
    spec:
      <<: &server
        datasource: {<<: *database, password: only-an-example}
        version: 3.2.2
        repository: example/scheduler-server
        replicas: 2
        zookeeper_connect: zookeeper:2181
        paused: false
        log_pvc_name: logs
        service_account: scheduler
        wait_for_dependencies: true
        common_labels: {team: data}
        pod_template: {spec: {priorityClassName: high}}
      deployment: *policy

  - <<: *app
    kind: DSMaster
    metadata: {name: master-full, namespace: full}
    spec: &stateful
      <<: *server
      resource_storage: {pvc_name: files}
      pod:
        labels: {tier: batch}
        annotations: {example.com/contact: data}
        envs: *envs
        resources: *resources
        nodeSelector: {example.com/pool: batch}
        affinity: *affinity
        tolerations: *tolerations
        securityContext:
          runAsUser: 1000
          runAsGroup: 1000
          runAsNonRoot: true
          fsGroup: 1000
          fsGroupChangePolicy: OnRootMismatch
          supplementalGroups: [2000]
          sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
          seccompProfile: &profile {type: Localhost, localhostProfile: scheduler}
          appArmorProfile: *profile
          seLinuxOptions: {level: s0, role: "", type: "", user: ""}

  - <<: *app
    kind: DSWorker
    metadata: {name: worker-full, namespace: full}
    spec: {<<: *stateful, lib_pvc_name: programs}

  - <<: *app
    kind: DSMaster
    metadata: {name: master-bucket, namespace: bucket}
    spec: &claims
      <<: *bucket
      replicas: 1
      log_storage: {size: 2Gi, storage_class: fast, retain: true}

  - {<<: *app, kind: DSWorker, metadata: {name: worker-bucket, namespace: bucket}, spec: {<<: *claims, version: 3.3.1}}
