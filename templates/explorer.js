(() => {
  const root = document.getElementById("explorer");
  const data = JSON.parse(root.querySelector("script[type='application/json']").textContent);
  const control = (name) => root.querySelector(`[name=${name}]`);
  const field = (name) => root.querySelector(`[data-show=${name}]`);
  const [models, splits, slider, miss, alarm] = ["model", "split", "stop", "miss", "alarm"].map(control);
  const model = () => data.models[models.selectedIndex];
  const rows = () => model().splits[splits.value];
  const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
  const place = ([tp, fp], [events, others]) => [(100 * fp) / (others || 1), 100 - (100 * tp) / (events || 1)];
  const cost = ([tp, fp]) => (rows().totals[0] - tp) * miss.valueAsNumber + fp * alarm.valueAsNumber;

  function show() {
    const { counts, totals, curve } = rows();
    const [printed, asLogOdds, criteria] = model().stops[slider.value];
    const [tp, fp] = counts[slider.value];
    const [events, others] = totals;
    const total = cost([tp, fp]);
    const shown = {
      side: field("side").dataset[model().lower ? "lower" : "higher"],
      cutoff: asLogOdds ? `${field("cutoff").dataset.logOdds} ${printed}` : printed,
      criteria: criteria.length ? `(${criteria.join(", ")})` : "",
      tp,
      fp,
      fn: events - tp,
      tn: others - fp,
      sensitivity: share(tp, events),
      specificity: share(others - fp, others),
      precision: share(tp, tp + fp),
      accuracy: share(tp + others - fp, events + others),
      cost: Number.isFinite(total) ? total : "–",
    };
    for (const [name, value] of Object.entries(shown)) field(name).textContent = value.toLocaleString("en", { maximumFractionDigits: 2 });
    slider.setAttribute("aria-valuetext", `${shown.cutoff} ${shown.criteria}`);
    root.querySelector("polyline").setAttribute("points", curve.map((point) => place(point, totals)).join(" "));
    const [x, y] = place([tp, fp], totals);
    root.querySelector("circle").setAttribute("cx", x);
    root.querySelector("circle").setAttribute("cy", y);
  }

  function startModel() {
    const { stops } = model();
    slider.max = stops.length - 1;
    slider.value = Math.max(stops.findIndex((stop) => stop[2].includes(data.start.criterion)), 0);
    show();
  }

  for (const { name } of data.models) models.add(new Option(name, name, false, name === data.start.model));
  for (const name of ["train", "validation", "test"].filter((split) => split in model().splits)) {
    splits.add(new Option(data.splits[name], name, false, name === data.start.split));
  }
  models.addEventListener("change", startModel);
  for (const input of [splits, slider, miss, alarm]) input.addEventListener("input", show);
  root.querySelector("button").addEventListener("click", () => {
    const costs = rows().counts.map(cost);
    if (costs.every(Number.isFinite)) slider.value = costs.indexOf(Math.min(...costs));
    show();
  });
  startModel();
  root.hidden = false;
})();
