# Too few rows to split: fit on all, and correct for optimism.
data: {path: ../../reports/data/gbsg.csv, target: relapse, positive: 1}
split: {bootstrap: 1000}
models:
  full: {kind: logit, formula: "relapse ~ rcs(age, 4) + log(nodes) + size + grade + log1p(pgr) + hormon"}
  small: {kind: logit, formula: relapse ~ log(nodes) + size + grade}
