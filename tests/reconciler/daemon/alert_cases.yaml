rule_files: [../../../deploy/alerts.yaml]
tests:
  - name: a healthy pair beside another busy controller
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="upkeep",job="upkeep",instance="a"}', values: 1x60}
      - {series: 'leader_election_master_status{name="upkeep",job="upkeep",instance="b"}', values: 0x60}
      - {series: 'upkeep_engine_runs_total{job="upkeep",instance="a"}', values: 0+5x60}
      - {series: 'upkeep_object_not_ready{kind="ServerManager",name="off",state="Idle",reason="Off"}', values: 1x60}
      - {series: 'upkeep_object_not_ready{kind="DSApi",name="old",state="Reconciling",reason="NoStatus"}', values: 1x60}
      - series: upkeep_object_not_ready{kind="AppService",name="web",state="Reconciling",reason="RollingOut"}
        values: _x50 1x10
      - series: upkeep_object_not_ready{kind="AppService",name="mended",state="Stalled",reason="CrashLoop"}
        values: 1x55 stale
      - series: upkeep_object_not_ready{kind="AppService",name="brief",state="Stalled",reason="Conflict"}
        values: _x55 1x3 stale
      - series: upkeep_object_not_ready{kind="AppService",name="scaling",state="Reconciling",reason="RollingOut"}
        values: _x40 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale _
      - {series: 'upkeep_drift_repairs_total{kind="DSApi"}', values: 0+1x60}
      - {series: 'workqueue_depth{job="upkeep",instance="a"}', values: 0x50 900x10}
      - {series: 'workqueue_depth{job="other",instance="c"}', values: 900x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}
  - name: everything wrong
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="upkeep",job="upkeep",instance="a"}', values: 0x60}
      - {series: 'upkeep_engine_runs_total{job="upkeep",instance="a"}', values: 0+5x60}
      - {series: 'upkeep_object_not_ready{kind="DSApi",name="a",state="Stalled",reason="Conflict"}', values: 1x60}
      - {series: 'upkeep_object_not_ready{kind="DSApi",name="b",state="Reconciling",reason="CrashLoop"}', values: 1x60}
      - {series: 'upkeep_drift_repairs_total{kind="DSApi"}', values: 0+2x60}
      - {series: 'workqueue_depth{job="upkeep",instance="a"}', values: 900x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: "{}", value: 5}]
  - name: no daemon at all
    interval: 1m
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing",alertname="UpkeepHasNoLeader"})
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 1}]
  - name: one of two shards is gone
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="upkeep-a"}', values: 1x60}
      - {series: 'leader_election_master_status{name="upkeep-b"}', values: 1x10}
      - {series: upkeep_engine_runs_total, values: 1x60}
    promql_expr_test:
      - expr: count by (name) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{name="upkeep-b"}', value: 1}]
  - name: a stalled app is named once, by its own namespace and its latest reason
    interval: 1m
    input_series:
      - series: >-
          upkeep_object_not_ready{kind="AppService",namespace="upkeep-system",exported_namespace="shop",name="web",
          state="Reconciling",reason="CrashLoop"}
        values: 1x10 stale
      - series: >-
          upkeep_object_not_ready{kind="AppService",namespace="upkeep-system",exported_namespace="shop",name="web",
          state="Stalled",reason="CrashLoop",instance="a"}
        values: _x11 1x4 stale
      - series: >-
          upkeep_object_not_ready{kind="AppService",namespace="upkeep-system",exported_namespace="shop",name="web",
          state="Stalled",reason="ProbeFailed",instance="b"}
        values: _x17 1x10
    alert_rule_test:
      - {alertname: UpkeepObjectNotReady, eval_time: 18m, exp_alerts: []}
      - alertname: UpkeepObjectsStalled
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, kind: AppService, namespace: shop, name: web}
            exp_annotations:
              summary: "AppService/web in shop is stalled: ProbeFailed."
              description: >-
                Run `upkeep status AppService/web -n shop` for the cause.
                "Troubleshooting" in docs/operating.md says what to do for each reason.
  - name: an object with no deadline and no namespace is named, though it was ready for a moment
    interval: 1m
    input_series:
      - series: upkeep_object_not_ready{kind="Repo",name="charts",state="Reconciling",reason="FetchFailed"}
        values: 1x8 stale 1x10
    alert_rule_test:
      - alertname: UpkeepObjectNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Repo, name: charts}
            exp_annotations:
              summary: "Repo/charts has not been ready for 15 minutes: FetchFailed."
              description: >-
                Run `upkeep status Repo/charts` for the cause.
                "Troubleshooting" in docs/operating.md says what to do for each reason.
  - name: a backup is old after two missed days, and not after one
    interval: 1h
    input_series:
      - series: upkeep_backup_age_seconds{kind="ServerManager",namespace="upkeep-system",exported_namespace="play",name="world"}
        values: 0+3600x72
    alert_rule_test:
      - {alertname: UpkeepBackupIsOld, eval_time: 30h, exp_alerts: []}
      - alertname: UpkeepBackupIsOld
        eval_time: 51h
        exp_alerts:
          - exp_labels: {severity: warning, kind: ServerManager, namespace: play, name: world}
            exp_annotations:
              summary: ServerManager/world in play has had no good backup for 2d 3h 0m 0s.
              description: >-
                Run `upkeep status ServerManager/world -n play` for the cause.
                "Troubleshooting" in docs/operating.md says what to do for each reason.
