// The form: read what was typed, say what is wrong with it, and show the result.
const byId = (id) => document.getElementById(id);
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2},\d{3}$/;  // 11,740 is 11.74 in Berlin and 11740 in Boston
const amountColumns = new Set(model.normaliser && model.normaliser.method !== "snv" ? model.normaliser.columns : []);
const normalisedColumns = new Set(model.normaliser?.isJudged ? model.normaliser.columns : []);
const fieldsWithTerms = model.fields.filter((field) => model.terms.some(
  (term) => term.feature === field.name && ["value", "log", "level"].includes(term.transform)));

function plain(text) {
  return text.trim().replace("\u2212", "-");
}

// With a decimal point or comma, and with marks that can only part thousands; NaN for all else.
function readNumber(text) {
  let digits = plain(text);
  if (/^[-+]?\d{1,3}(\s\d{3})+([.,]\d*)?$/.test(digits)) digits = digits.replace(/\s/g, "");
  else if (/^[-+]?\d{1,3}((,\d{3})+\.\d*|(,\d{3}){2,})$/.test(digits)) digits = digits.replaceAll(",", "");
  else if (/^[-+]?\d{1,3}((\.\d{3})+,\d*|(\.\d{3}){2,})$/.test(digits)) digits = digits.replaceAll(".", "");
  digits = digits.replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/.test(digits) && isFinite(digits) ? Number(digits) : NaN;
}

function add(parent, tag, text, className = "") {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, { textContent: text, className });
}

function listed(fields) {
  const more = fields.length > 8 ? ` and ${fields.length - 8} more` : "";
  return fields.slice(0, 8).map((field) => field.name).join(", ") + more;
}

const inputOf = (field) => byId(field.id);
model.fields.forEach((field, i) => { field.id = `field-${i}`; });

function showProblem(field, text) {
  byId(`${field.id}-problem`).textContent = text;
  inputOf(field).setAttribute("aria-invalid", text !== "");
}

function askWhichIsMeant(field, text) {
  showProblem(field, "Which is meant? ");
  for (const meaning of [text.replace(",", ""), text.replace(",", ".")].map(Number)) {
    const button = Object.assign(add(byId(`${field.id}-problem`), "button", meaning), { type: "button" });
    button.addEventListener("click", () => { inputOf(field).value = meaning; update(); });
  }
}

// The coded row, and the fields by what keeps each from having a value.
function readFields() {
  const row = [], blank = [], unclear = [], unmeasured = [];
  for (const field of model.fields) {
    const input = inputOf(field), text = plain(input.value);
    input.disabled = model.takesGaps && byId(`${field.id}-unmeasured`).checked;
    showProblem(field, "");
    let coded = field.levels.length ? field.indicated.map((level) => Number(level === input.value)) : [readNumber(text)];
    if (input.disabled || text === "") {
      (input.disabled ? unmeasured : blank).push(field);
      coded = coded.map(() => NaN);
    } else if (!field.levels.length && AMBIGUOUS.test(text)) {
      askWhichIsMeant(field, text);
      unclear.push(field);
      coded = [NaN];
    } else if (Number.isNaN(coded[0]) || (coded[0] < 0 && amountColumns.has(field.column))) {
      showProblem(field, Number.isNaN(coded[0]) ? "This is not a number." : "This can't be negative.");
      unclear.push(field);
      coded = [NaN];
    }
    row.push(...coded);
  }
  return { row, blank, unclear, unmeasured };
}

// A normalised model judges the normalised values, once the row has all that set its scale.
function judgedValue(field, row, scaled) {
  return normalisedColumns.has(field.column) ? scaled?.[field.column] ?? NaN : row[field.column];
}

const relative = (field) => normalisedColumns.has(field.column) ? " beside the other values" : "";

function refuseImpossible(row, scaled) {
  return model.fields.filter((field) => {
    const value = judgedValue(field, row, scaled), [least, greatest] = field.possible;
    if (field.levels.length || !(value < least || value > greatest)) return false;
    showProblem(field, value < 0 && least === 0 ? "This can't be negative." : `This is impossibly far out${relative(field)}. Check its unit.`);
    return true;
  });
}

function queryOutliers(result, row, scaled) {
  const queried = decisiveOutliers(row, scaled);
  for (const field of queried) {
    const side = judgedValue(field, row, scaled) < field.central[0] ? "low" : "high";
    showProblem(field, `This is unusually ${side}${relative(field)}, and the call hangs on it. Check it, and its unit.`);
  }
  if (queried.length) {
    add(result, "p", `Check ${listed(queried)} before you trust this: few training rows were so far out, and the call hangs on that.`, "differs");
  }
}

function noteGaps(result, unmeasured) {
  const reliedOn = unmeasured.filter((field) => field.isReliedOn);
  if (reliedOn.length) {
    const [is, it] = reliedOn.length > 1 ? ["are", "them"] : ["is", "it"];
    add(result, "p", `Do not trust this: ${listed(reliedOn)} ${is} missing, and the answer rests on ${it}.`, "differs");
  }
  if (unmeasured.length) {
    add(result, "p", `Not measured, and taken as average: ${listed(unmeasured)}. The result is less sure for that.`);
  }
}

// Null unless they are shares that add up to 1. The page shows the model's own rounded.
function readPrevalences() {
  const inputs = model.classes.map((_, i) => byId(`prevalence-${i}`));
  if (inputs.every((input) => !input || input.value === input.defaultValue)) return model.priors;
  const shares = inputs.map((input) => input ? readNumber(input.value) : 1 - readNumber(inputs[model.positive].value));
  return shares.every((x) => x > 0) && Math.abs(sum(shares) - 1) < 0.011 ? shares : null;
}

// Each feature's part in the log odds of one class against another.
function showParts(scaled, outcome, against) {
  const parts = new Map();
  for (const term of model.terms.filter((term) => term.mean !== null)) {
    const sign = Number(term.outcome === outcome) - Number(term.outcome === against);
    parts.set(term.feature, (parts.get(term.feature) || 0) + sign * term.coefficient * (termValue(term, scaled) - term.mean));
  }
  const body = byId("parts").querySelector("tbody");
  body.replaceChildren();
  for (const [name, part] of [...parts].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))) {
    const line = add(body, "tr", ""), input = inputOf(fieldsByName.get(name));
    add(line, "td", name, "label");
    add(line, "td", input.disabled ? "not measured" : input.value);
    add(line, "td", (part < 0 ? "\u2212" : "+") + Math.abs(part).toFixed(2));
  }
  byId("outcome").textContent = `${outcome} against ${against}`;
  byId("parts").hidden = false;
}

function showAnswer(result, own, prevalences) {
  const each = atPrevalences(own, prevalences), call = callOf(own);
  model.classes.forEach((name, i) => {
    if (model.positive !== null && i !== model.positive) return;
    const digits = each[i] < 0.001 ? "under 0.001" : each[i] > 0.999 ? "over 0.999" : each[i].toFixed(3);
    const line = add(result, "p", `Probability of ${name}: `);
    add(line, "b", digits).dataset.probability = each[i];
    line.append(`, at a prevalence of ${Number(prevalences[i].toPrecision(3))}.`);
  });
  const cuts = atPrevalences(model.cuts, prevalences).map((cut) => cut.toPrecision(3));
  const line = add(result, "p", "Call: ");
  add(line, "b", model.classes[call]).id = "call";
  line.append(model.positive === null
    ? ` (the class whose probability is the greatest multiple of ${cuts.join(", ")} respectively).`
    : ` (at this prevalence, ${model.classes[model.positive]} is called from ${cuts[model.positive]}).`);
  return call;
}

function update() {
  const result = byId("result"), { row, blank, unclear, unmeasured } = readFields();
  const lacksAmounts = [...blank, ...unclear].some((field) => normalisedColumns.has(field.column));
  const scaled = lacksAmounts ? null : normalised(row), prevalences = readPrevalences();
  const refused = [...unclear, ...refuseImpossible(row, scaled)];
  byId("assumed").hidden = prevalences !== model.priors;
  result.replaceChildren();
  byId("parts").hidden = true;
  if (refused.length) return add(result, "p", `Check ${listed(refused)}. There is no probability until then.`, "differs");
  if (blank.length) return add(result, "p", `Enter a value for ${listed(blank)}${model.takesGaps ? ", or mark it as not measured" : ""}.`);
  if (fieldsWithTerms.every((field) => unmeasured.includes(field))) {
    return add(result, "p", `Enter at least one value of the equation: ${listed(fieldsWithTerms)}.`);
  }
  if (!scaled) return add(result, "p", "These values can't be normalised, since they have no scale.");
  if (!prevalences) return add(result, "p", "Enter a prevalence between 0 and 1; several must add up to 1.");

  const own = probabilities(scaled), call = showAnswer(result, own, prevalences);
  queryOutliers(result, row, scaled);
  noteGaps(result, unmeasured);
  // Of several classes, the one that is called is set against the runner-up.
  const outcome = model.positive ?? call;
  const against = placeOfGreatest(own.map((x, i) => i === outcome ? -1 : x / model.cuts[i] || 0));
  showParts(scaled, model.classes[outcome], model.classes[against]);
}

// The prevalence is the clinic's, and stays for the next patient.
function clearFields(event) {
  event.preventDefault();
  for (const field of model.fields) {
    inputOf(field).value = "";
    if (model.takesGaps) byId(`${field.id}-unmeasured`).checked = false;
  }
  update();
}

byId("form").addEventListener("input", update);
byId("form").addEventListener("reset", clearFields);
byId("form").addEventListener("submit", (event) => event.preventDefault());
update();
