# Bootstrap validation of a logit, as an R user would. Usage: Rscript validate.R DATA.csv TARGET RESAMPLES
suppressMessages(library(rms))
given <- commandArgs(TRUE)
rows <- na.omit(read.csv(given[1], stringsAsFactors = TRUE))
rows$split <- NULL
fit <- lrm(reformulate(setdiff(names(rows), given[2]), given[2]), rows, x = TRUE, y = TRUE)
print(validate(fit, B = as.integer(given[3])))
