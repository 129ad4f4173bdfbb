"use strict";
const model = JSON.parse(document.getElementById("model").textContent);
const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);

// With a decimal point or a decimal comma; NaN for anything else.
function readNumber(text) {
  const plain = text.trim().replace(",", ".").replace("\u2212", "-");
  const isNumber = /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/.test(plain) && isFinite(plain);
  return isNumber ? Number(plain) : NaN;
}

// The values by name, the names of the fields that lack one, and of those out of range.
function readFields() {
  const values = new Map(), lacking = [], outside = [];
  const amounts = new Set(model.normalize === "snv" ? [] : model.references.map(([name]) => name));
  model.fields.forEach((field, i) => {
    const input = byId(`field-${i}`), isCategory = field.levels.length > 0;
    const value = isCategory ? input.value : readNumber(input.value);
    let problem = "";
    if (input.value.trim() === "") {
      lacking.push(field.name);
    } else if (Number.isNaN(value) || (value < 0 && amounts.has(field.name))) {
      problem = Number.isNaN(value) ? "This is not a number." : "This can't be negative.";
      lacking.push(field.name);
    } else if (!isCategory && (value < field.least || value > field.greatest)) {
      problem = "This is outside the training range.";
      outside.push(field.name);
    }
    byId(`field-${i}-problem`).textContent = problem;
    input.setAttribute("aria-invalid", problem !== "");
    values.set(field.name, value);
  });
  return { values, lacking, outside };
}

// Null unless they are shares that add up to 1.
function readPrevalences() {
  const read = (i) => readNumber(byId(`prevalence-${i}`).value);
  const shares = model.classes.map((_, i) => {
    if (model.positive === null || i === model.positive) return read(i);
    return 1 - read(model.positive);
  });
  return shares.every((x) => x > 0) && Math.abs(sum(shares) - 1) < 0.011 ? shares : null;
}

function median(numbers) {
  const ordered = numbers.slice().sort((a, b) => a - b), middle = (ordered.length - 1) / 2;
  return (ordered[Math.floor(middle)] + ordered[Math.ceil(middle)]) / 2;
}

// Null if the row has no scale, as when every amount is 0.
function normalised(values) {
  if (!model.normalize) return values;
  const amounts = model.references.map(([name]) => values.get(name));
  let centre = 0, scale = sum(amounts);
  if (model.normalize === "pqn") {
    const ratios = model.references.map(([, reference], j) => amounts[j] / reference);
    scale = median(ratios.filter((ratio) => ratio > 0 && isFinite(ratio)));
  } else if (model.normalize === "snv") {
    centre = sum(amounts) / amounts.length;
    scale = Math.sqrt(sum(amounts.map((x) => (x - centre) ** 2)) / (amounts.length - 1));
  }
  const changed = model.references.map(([name], j) => [name, (amounts[j] - centre) / scale]);
  return scale > 0 ? new Map([...values, ...changed]) : null;
}

function termValue(term, values) {
  const value = values.get(term.feature);
  switch (term.transform) {
    case "intercept": return 1;
    case "value": return value;
    case "log": return Math.log(Math.max(value + term.shift, term.floor));
    case "level": return Number(value === term.level);
    default: return 0;  // no value is missing here
  }
}

function probabilities(values, prevalences) {
  const logits = model.classes.map((name, i) => {
    const terms = model.terms.filter((term) => term.outcome === name);
    const logOdds = sum(terms.map((term) => term.coefficient * termValue(term, values)));
    return logOdds + Math.log(prevalences[i] / model.priors[i]);
  });
  const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  return odds.map((x) => x / sum(odds));
}

// The saved threshold, at another prevalence. The same rows reach it, so the sensitivity holds.
function thresholdAt(prevalences) {
  const [i, j] = [model.positive, 1 - model.positive];
  const odds = model.threshold * prevalences[i] / model.priors[i];
  return odds / (odds + (1 - model.threshold) * prevalences[j] / model.priors[j]);
}

function add(parent, tag, text, className = "") {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, { textContent: text, className });
}

function listed(names) {
  const more = names.length > 8 ? ` and ${names.length - 8} more` : "";
  return names.slice(0, 8).join(", ") + more;
}

function showParts(typed, values, outcome) {
  // Of the class that the others are set against, the parts are against their mean.
  const isBase = !model.terms.some((term) => term.outcome === outcome), parts = new Map();
  const weight = isBase ? -1 / (model.classes.length - 1) : 1;
  for (const term of model.terms) {
    if (term.mean === null || !(isBase || term.outcome === outcome)) continue;
    const part = weight * term.coefficient * (termValue(term, values) - term.mean);
    parts.set(term.feature, (parts.get(term.feature) || 0) + part);
  }
  const body = byId("parts").querySelector("tbody");
  body.replaceChildren();
  for (const [name, part] of [...parts].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))) {
    const row = add(body, "tr", "");
    add(row, "td", name, "label");
    add(row, "td", typed.get(name));
    add(row, "td", (part < 0 ? "\u2212" : "+") + Math.abs(part).toFixed(2));
  }
  byId("outcome").textContent = outcome;
  byId("parts").hidden = false;
}

function update() {
  const result = byId("result"), { values: typed, lacking, outside } = readFields();
  const prevalences = readPrevalences(), values = lacking.length ? null : normalised(typed);
  result.replaceChildren();
  byId("parts").hidden = true;
  if (lacking.length) return add(result, "p", `Enter a value for ${listed(lacking)}.`);
  if (!values) return add(result, "p", "These values can't be normalised, since they have no scale.");
  if (!prevalences) return add(result, "p", "Enter a prevalence between 0 and 1; several must add up to 1.");

  const each = probabilities(values, prevalences);
  let call = each.indexOf(Math.max(...each)), rule = "the likeliest class";
  if (model.threshold !== null) {
    const threshold = thresholdAt(prevalences);
    call = each[model.positive] >= threshold ? model.positive : 1 - model.positive;
    rule = `the threshold for ${model.classes[model.positive]} is ${threshold.toPrecision(3)}`;
  }
  model.classes.forEach((name, i) => {
    if (model.positive !== null && i !== model.positive) return;
    const digits = each[i] < 0.001 ? "under 0.001" : each[i] > 0.999 ? "over 0.999" : each[i].toFixed(3);
    add(add(result, "p", `Probability of ${name}: `), "b", digits).dataset.probability = each[i];
  });
  const line = add(result, "p", "Call: ");
  add(line, "b", model.classes[call]).id = "call";
  line.append(` (${rule}).`);
  if (outside.length) {
    add(result, "p", `Do not trust this: ${listed(outside)} is outside the training range.`, "differs");
  }
  showParts(typed, values, model.classes[model.positive ?? call]);
}

byId("form").addEventListener("input", update);
byId("form").addEventListener("change", update);
byId("form").addEventListener("submit", (event) => event.preventDefault());
update();
