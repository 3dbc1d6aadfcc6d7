kind: List
items:
  - &app
    apiVersion: application.kubesphere.io/v2
    kind: Repo
    metadata: {name: repo-minimal}
    spec: {url: "https://charts.example.com"}

  - <<: *app
    metadata: {name: repo-mirror}
    spec: {url: "https://charts.example.com", mirror: {namespace: default}}

  - <<: *app
    metadata: {name: repo-full, annotations: {upkeep.dev/confirm-index: 0123456789ab}}
    spec:
      url: https://charts.example.com
      syncPeriod: 3600
      description: Every field
      credential: {username: reader, password: only-an-example, insecureSkipTLSVerify: true}
      plainHTTP: true
      proxy: http://proxy.example.com:3128
      filter: {include: ["a*", "b*"], exclude: ["*-old"], versions: ">=1.0 <2", latest: 3, prereleases: false}
      mirror:
        namespace: full
        size: 2Gi
        storageClassName: standard
        retain: true
        prune: true
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 128Mi}}

  - <<: *app
    metadata: {name: repo-own-secret}
    spec:
      url: oci://registry.example.com/charts
      credential: {secretRef: {name: login, namespace: full}}
      mirror: {namespace: full}

  - <<: *app
    metadata: {name: repo-certificates}
    spec:
      url: https://charts.example.com
      credential: {caFile: ca.crt, certFile: tls.crt, keyFile: tls.key}

  - <<: *app
    metadata: {name: repo-template}
    spec:
      url: https://charts.example.com
      mirror: {namespace: default}
      commonLabels: {team: platform}
      podTemplate:
        spec:
          containers: [{name: sync, resources: {limits: {cpu: 1}}}]

  - <<: *app
    metadata: {name: repo-protected}
    spec:
      url: https://charts.example.com
      skipTruncationCheck: true
      credential: {secretRef: {name: login, namespace: full}, passCredentials: true}
      mirror: {namespace: full, tlsSecretName: mirror-tls, loginSecretName: mirror-login}

  - <<: *app
    metadata: {name: repo-anonymous}
    spec:
      url: https://charts.example.com/charts?sig=only-an-example
      mirror: {namespace: full, anonymous: true}
