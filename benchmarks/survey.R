# A weighted, clustered back-test, as an R user would. Usage: Rscript survey.R DATA.csv
# The package has no AUC, so this gives less than a report does.
suppressMessages(library(survey))
rows <- transform(read.csv(commandArgs(TRUE)[1]), log_odds = qlogis(pd), flagged = 1 * (pd >= 0.1))
design <- svydesign(~customer, weights = ~weight, data = rows)
print(confint(svyratio(~bad, ~pd, design)))
print(confint(svyglm(bad ~ offset(log_odds), design, family = quasibinomial)))
print(confint(svyglm(bad ~ log_odds, design, family = quasibinomial)))
print(svyby(~flagged, ~bad, design, svymean))
print(svyby(~bad, ~grade, design, svymean))
print(svyby(~bad, ~channel, design, svyratio, denominator = ~pd))
