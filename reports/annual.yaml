# An invented loan book, from make_data.py: one in four customers who did not default, seen once a year.
title: Annual validation of the retail rating system
data:
  path: data/rated_book.csv.gz
  target: bad
  positive: 1
  weight: weight
  cluster: customer
  exposure: balance
  outcome_window: 12 months
  as_of: 2026-12-31
split: {date: rated, test_from: 2023-01}
champion: rating
models:
  rating:
    label: Rating 2022
    kind: score
    column: points
    direction: lower
    cutoff: 560
    grade: grade
    end_grade: end_grade
    master_scale: {1: 0.002, 2: 0.006, 3: 0.011, 4: 0.022, 5: 0.04, 6: 0.08, 7: 0.18}
    correlation: 0.03
  rebuilt: {label: Rebuilt card, kind: scorecard, formula: bad ~ debt + tenure + arrears + bureau}
cutoffs: {criteria: [Youden]}
stability: {period: year}
segments:
  sex: {protected: true, reference: male}
  sex and age: {protected: true, cross: [sex, age]}
checks:
  - {metric: auc_grades, warn_below: 0.7, fail_below: 0.65}
  - {name: Portfolio back-test, metric: correlated_p, table: metrics, warn_below: 0.05, fail_below: 0.01}
  - {name: Grade back-test, metric: correlated_p, warn_below: 0.05, fail_below: 0.01}
  - {metric: concentration_p, warn_below: 0.05}
  - {metric: psi, model: rating, warn_above: 0.1, fail_above: 0.25}
  - {name: Fair lending, metric: clear_ratio, table: segment_contrasts, criterion: current, warn_below: 0.8}
words:
  preset: credit
  test: validation
  variables: {debt: {label: debt to income, unit: "%"}, tenure: {label: time in job, unit: years}, bureau: bureau score}
document:
  model_id: EXAMPLE-PD-02
  owner: Retail credit
  validator: Model validation
  purpose: The yearly validation of the rating that sets limits and provisions for retail loans.
  framework: ecb-pd
report: {confidentiality: Example only. Not for decisions.}
