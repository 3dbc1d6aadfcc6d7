rule_files: [../../../deploy/alerts.yaml]
tests:
  - name: a healthy pair beside another busy controller
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="upkeep",job="upkeep",instance="a"}', values: 1x60}
      - {series: 'leader_election_master_status{name="upkeep",job="upkeep",instance="b"}', values: 0x60}
      - {series: 'upkeep_engine_runs_total{job="upkeep",instance="a"}', values: 0+5x60}
      - {series: 'upkeep_objects{kind="DSApi",condition="Stalled"}', values: 0x60}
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
      - {series: 'upkeep_objects{kind="DSApi",condition="Stalled"}', values: 2x60}
      - {series: 'upkeep_drift_repairs_total{kind="DSApi"}', values: 0+2x60}
      - {series: 'workqueue_depth{job="upkeep",instance="a"}', values: 900x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: "{}", value: 4}]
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
