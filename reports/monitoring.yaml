# An invented loan book, from make_data.py. Try it with --dry-run to see the mail.
title: Monthly monitoring of the retail PD model
data: {path: data/broker_year.csv.gz, target: bad, positive: 1}
split: {date: month, test_from: 2026-01}
models:
  retail: {kind: score, column: pd, probability: true, grade: grade, cutoff: 0.2, label: Retail PD}
segments: [channel, region]
stability: {variables: [channel, debt, tenure]}
checks:
  - {metric: observed_expected, period: latest, warn_below: 0.8, warn_above: 1.2, fail_above: 1.5}
  - {metric: auc, period: latest, warn_below: 0.72, fail_below: 0.65}
  - {metric: psi, model: retail, period: latest, warn_above: 0.1, fail_above: 0.25}
  - {metric: psi, variable: channel, period: latest, warn_above: 0.1}
cutoffs: {criteria: [Youden]}
words:
  preset: credit
  test: monitored
  variables: {debt: {label: debt to income, unit: "%"}, tenure: {label: time in job, unit: years}}
email: {to: risk@example.org, from: reports@example.org, host: smtp.example.org}
