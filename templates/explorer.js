(() => {
  const root = document.getElementById("explorer");
  const data = JSON.parse(root.querySelector("script[type='application/json']").textContent);
  const control = (name) => root.querySelector(`[name=${name}]`);
  const field = (name) => root.querySelector(`[data-show=${name}]`);
  const controls = ["model", "split", "stop", "cutoff", "miss", "alarm"].map(control);
  const [models, splits, slider, typed, miss, alarm] = controls;
  const cheapest = root.querySelector("button");
  const model = () => data.models[models.selectedIndex];
  const rows = () => model().splits[splits.value];
  const share = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "–");
  const place = ([tp, fp], [events, others]) => [(100 * fp) / (others || 1), 100 - (100 * tp) / (events || 1)];
  const numberAt = ([printed, asLogOdds]) => (asLogOdds ? 1 / (1 + Math.exp(-printed)) : Number(printed));
  const isValid = (input) => input.validity.valid;
  const indexOfLeast = (numbers) => numbers.indexOf(Math.min(...numbers));
  let scale;

  // The four cells, with the two outcomes weighted to the declared prevalence.
  function inPopulation([tp, fp]) {
    const [events, others] = rows().totals;
    const all = events + others;
    const [up, down] = data.prevalence ? [(data.prevalence * all) / events, ((1 - data.prevalence) * all) / others] : [1, 1];
    return { tp: tp * up, fn: (events - tp) * up, fp: fp * down, tn: (others - fp) * down };
  }

  function cost(counts) {
    const { fn, fp } = inPopulation(counts);
    return [miss, alarm].every(isValid) ? fn * miss.valueAsNumber + fp * alarm.valueAsNumber : NaN;
  }

  function show() {
    const { counts, totals, curve, profits } = rows();
    const stop = model().stops[slider.value];
    const [printed, asLogOdds, criteria] = stop;
    const [tp, fp] = counts[slider.value];
    const [events, others] = totals;
    const population = inPopulation([tp, fp]);
    const total = cost([tp, fp]);
    const shown = {
      cutoff: asLogOdds ? `${field("cutoff").dataset.logOdds} ${printed}` : printed,
      criteria: criteria.length ? `(${criteria.join(", ")})` : "",
      tp,
      fp,
      fn: events - tp,
      tn: others - fp,
      sensitivity: share(tp, events),
      specificity: share(others - fp, others),
      precision: share(population.tp, population.tp + population.fp),
      npv: share(population.tn, population.tn + population.fn),
      accuracy: share(tp + others - fp, events + others),
      cost: Number.isFinite(total) ? total : "–",
      typed: typed.value,
      nobody: cost([0, 0]),
    };
    if (field("profit")) Object.assign(shown, { profit: profits[slider.value], approved: share(population.tn + population.fn, events + others) });
    shown.nearest = shown.cutoff;
    for (const [name, value] of Object.entries(shown)) field(name).textContent = value.toLocaleString("en", { maximumFractionDigits: 2 });
    const holds = {
      higher: !model().lower,
      lower: model().lower,
      "between-stops": isValid(typed) && typed.valueAsNumber !== numberAt(stop),
      "no-probability": !isValid(typed) && scale === "probability",
      "no-number": !isValid(typed) && scale !== "probability",
      "bad-cost": ![miss, alarm].every(isValid),
      "nobody-is-cheapest": counts.every((pair) => shown.nobody < cost(pair)),
    };
    for (const sentence of root.querySelectorAll("[data-when]")) sentence.hidden = !holds[sentence.dataset.when];
    cheapest.disabled = !Number.isFinite(total);
    slider.setAttribute("aria-valuetext", `${shown.cutoff} ${shown.criteria}`);
    root.querySelector("polyline").setAttribute("points", curve.map((point) => place(point, totals)).join(" "));
    const [x, y] = place([tp, fp], totals);
    root.querySelector("circle").setAttribute("cx", x);
    root.querySelector("circle").setAttribute("cy", y);
  }

  function goTo(index) {
    slider.value = index;
    typed.value = numberAt(model().stops[index]);
    show();
  }

  function goToTyped() {
    if (isValid(typed)) slider.value = indexOfLeast(model().stops.map((stop) => Math.abs(numberAt(stop) - typed.valueAsNumber)));
    show();
  }

  function fitControlsToModel() {
    scale = model().scale;
    slider.max = model().stops.length - 1;
    [typed.min, typed.max] = scale === "probability" ? [0, 1] : ["", ""];
  }

  // Probabilities share a scale. Two scores in points are taken to, if they run one way and both reach the cutoff.
  function changeModel() {
    const { stops } = model();
    const [numbers, wanted] = [stops.map(numberAt), typed.valueAsNumber];
    const reaches = scale === "probability" || (Math.min(...numbers) <= wanted && wanted <= Math.max(...numbers));
    const keepsCutoff = model().scale === scale && isValid(typed) && reaches;
    fitControlsToModel();
    if (keepsCutoff) goToTyped();
    else goTo(Math.max(stops.findIndex((stop) => stop[2].includes(data.start.criterion)), 0));
  }

  // A browser would restore the controls without telling the script, so the script keeps them itself.
  function remember() {
    history.replaceState({ explorer: controls.map((input) => input.value) }, "");
  }

  function restore(values) {
    models.value = values[0];
    fitControlsToModel();
    controls.forEach((input, at) => (input.value = values[at]));
    show();
  }

  function enterInContents() {
    const entry = document.querySelector("nav a[href='#explorer']");
    if (entry) entry.hidden = false;
    const quartoEntry = Object.assign(document.createElement("a"), { href: "#explorer", textContent: root.querySelector("h3").textContent });
    document.querySelector("#TOC > ul")?.appendChild(document.createElement("li")).append(quartoEntry);
  }

  for (const { name } of data.models) models.add(new Option(name, name, false, name === data.start.model));
  for (const name of ["train", "validation", "test"].filter((split) => split in model().splits)) {
    splits.add(new Option(data.splits[name], name, false, name === data.start.split));
  }
  models.addEventListener("change", changeModel);
  slider.addEventListener("input", () => goTo(slider.value));
  typed.addEventListener("input", goToTyped);
  for (const input of [splits, miss, alarm]) input.addEventListener("input", show);
  cheapest.addEventListener("click", () => {
    goTo(indexOfLeast(rows().counts.map(cost)));
    remember();
  });
  control("richest")?.addEventListener("click", () => {
    goTo(indexOfLeast(rows().profits.map((profit) => -profit)));
    remember();
  });
  root.addEventListener("change", remember);
  window.addEventListener("hashchange", remember);

  changeModel();
  const kept = history.state?.explorer;
  const fitsThisReport = data.models.some(({ name, splits }) => name === kept?.[0] && kept[1] in splits);
  if (fitsThisReport) restore(kept);
  enterInContents();
  root.hidden = false;
})();
