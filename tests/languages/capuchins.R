library(reticulate)
use_virtualenv(file.path(getwd(), ".venv"), required = TRUE)
ks <- import("koshima")

monkeys <- read.csv(file.path(Sys.getenv("KOSHIMA_DATA"), "capuchins/panama_data_14days.csv"), stringsAsFactors = TRUE)
monkeys$tech_index <- as.numeric(monkeys$tech_index)
read <- function(frame) {
  ks$read_choices(frame, individual = "mono", choice = "tech_index", order = "forg_bout", payoff = "payoff_i",
                  counts = "s{k}", cues = list(payoff = "ps{k}"))
}
fit <- ks$fit(read(monkeys), ks$ewa(baseline = 1), seed = 1, draws = 1000)

summary <- fit$summary()
reference <- read.csv("tests/reference/capuchins-ewa.csv")
both <- merge(reference, summary, by = c("parameter", "term"))
stopifnot(
  fit$converged, is.character(summary$parameter), nrow(both) == nrow(reference),
  abs(both$mean.x - both$mean.y) <= 4 * sqrt(both$mcse.x^2 + both$mcse.y^2), abs(both$sd.y / both$sd.x - 1) <= 0.2,
  setequal(fit$individuals()$individual, levels(monkeys$mono))
)

draws <- posterior::as_draws_df(fit$draws_table())
stopifnot(
  posterior::nchains(draws) == 4, posterior::niterations(draws) == 1000,
  all.equal(mean(draws[["typical[sensitivity]"]]), summary$mean[1])
)

as_frame <- py_eval("lambda result: result.to_dataframe().reset_index()")
predictions <- as_frame(fit$predict())
sweep <- ks$sweep(ks$urns$Scenario(), list(researchers = c(5, 10), social = "visits"), replicates = 3, seed = 1)
stopifnot(
  is.character(predictions$option), all.equal(sum(predictions$probability), nrow(monkeys)), nrow(sweep$table()) == 6
)

for (kind in c("logical", "integer", "double", "character")) {
  gappy <- monkeys
  gappy$s1 <- as.vector(replace(gappy$s1, 5, NA), kind)
  stopifnot(grepl("row 5, column 's1': The empty cell is a gap", tryCatch(read(gappy), error = conditionMessage)))
}
monkeys$scaled <- scale(monkeys$payoff_i)
monkeys$day <- as.Date(c(NA, rep("2020-01-01", nrow(monkeys) - 1)))
stopifnot(
  all.equal(sum(read(monkeys)$column("scaled")^2), nrow(monkeys) - 1),
  py_eval("lambda frame: str(frame.values.dtype)")(data.frame(a = 1.5)) == "float64"  # other frames are as they were
)
cat("R agrees with the reference.\n")
