# Lluís Belanche's credit scoring data, through R's modeldata package. The rule in use and the stakes are invented.
title: The loan-to-value rule against a scorecard
data: {path: data/applications.csv, target: bad, positive: 1, exposure: Amount}
split: {column: split}
champion: rule
models:
  rule: {label: LTV rule, kind: score, column: loan_to_value, cutoff: 0.9}
  card: {label: New card, kind: scorecard, formula: bad ~ Job + Records + Seniority + Income + Age + Amount + loan_to_value}
decision: {gain: 0.2, loss: 0.5}
segments: {Marital: {protected: true, reference: married}}
words: {preset: credit, cutoffs: {MaxProfit: Most profit}, variables: {Marital: marital status, loan_to_value: Loan to value}}
