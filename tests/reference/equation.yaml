# An equation from another cohort, validated on all of this one.
data: {path: ../../reports/data/gbsg.csv, target: relapse, positive: 1}
models:
  published:
    kind: equation
    intercept: -0.383
    coefficients: {age: -0.00833, log(nodes): 0.636, log1p(pgr): -0.148, tumour: {medium: -0.368, small: -0.948}}
