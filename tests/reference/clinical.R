# Prints the values that test_clinical.py holds, and writes pima_gaps.csv. Run it in this folder.
suppressMessages({library(rms); library(pROC); library(mice); library(metafor)})
show <- function(name, x) cat(name, "=", paste(signif(unlist(x), 9), collapse = ", "), "\n")
g <- read.csv("../../reports/data/gbsg.csv")
for (k in 3:5) for (v in c("age", "nodes", "pgr")) show(paste("knots", v, k), rcspline.eval(g[[v]], nk = k, knots.only = TRUE))
show("knots of 60", rcspline.eval(g$size[1:60], nk = 4, knots.only = TRUE))

p <- with(g, plogis(-0.383 - 0.00833 * age + 0.636 * log(nodes) - 0.148 * log1p(pgr) - 0.368 * (tumour == "medium") - 0.948 * (tumour == "small")))
show("Eavg E90 Emax", val.prob(p, g$relapse, pl = FALSE)[c("Eavg", "E90", "Emax")])
show("recalibration", coef(glm(g$relapse ~ qlogis(p), family = binomial)))

m <- read.csv("markers.csv")
curve <- roc(m$type, m$glu, quiet = TRUE)
show("partial AUC by sensitivity", lapply(c(FALSE, TRUE), function(correct) auc(curve, partial.auc = c(0.9, 1), partial.auc.focus = "se", partial.auc.correct = correct)))
set.seed(1)
show("its interval by specificity", ci.auc(auc(curve, partial.auc = c(0.8, 1)), method = "bootstrap", boot.n = 4000, progress = "none")[-2])

g$p <- p
centres <- split(g, rep(1:7, length.out = nrow(g), each = 89))
level <- t(sapply(centres, function(d) c(log(sum(d$relapse) / sum(d$p)), 1 / sum(d$relapse) - 1 / nrow(d))))
area <- t(sapply(centres, function(d) { r <- roc(d$relapse, d$p, direction = "<", quiet = TRUE); a <- c(auc(r)); c(qlogis(a), var(r) / (a * (1 - a))^2) }))
pooled <- function(x) unclass(predict(rma(x[, 1], x[, 2], test = "knha", control = list(threshold = 1e-12, stepadj = 0.5, maxiter = 1000)), pi.type = "riley"))[c("pred", "ci.lb", "ci.ub", "pi.lb", "pi.ub")]
show("centres O/E", exp(unlist(pooled(level))))
show("centres AUC", plogis(unlist(pooled(area))))

gaps <- MASS::Pima.tr2[c("type", "glu", "bmi", "skin", "age")]
write.csv(gaps, "pima_gaps.csv", row.names = FALSE, quote = FALSE, na = "")
fit <- summary(pool(with(mice(gaps, m = 200, seed = 1, printFlag = FALSE), glm(type ~ glu + bmi + skin + age, family = binomial))))
show("mice estimates", fit$estimate)
show("mice errors", fit$std.error)
