import type { ScenarioResult } from "./report.js";
import { amount, FIGURE_NAMES } from "./wording.js";

const COLUMNS = 2;
const PANEL_WIDTH = 440;
const MARGIN = 20;
const HEADING_HEIGHT = 42;
const ROW_HEIGHT = 21;
const LABEL_WIDTH = 110;
const BAR_WIDTH = 230;

// It brings its own background, since the page's theme need not be the one that the media query sees.
const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --soft: #59636e; --ours: #0969da; --theirs: #afb8c1 }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --ours: #4493f8; --theirs: #57606a }
  }
  text { font: 12px system-ui, sans-serif; fill: var(--ink) }
  .title { font-size: 13px; font-weight: 600 }
  .unit { fill: var(--soft) }
  .paper { fill: var(--paper) }
  .ours { fill: var(--ours) }
  .theirs { fill: var(--theirs) }
  path { stroke: var(--ink) }
`;

/** A panel for each scenario, on a linear scale of its own from zero. A line spans the lowest and highest run. */
export function drawChart(scenarios: ScenarioResult[]): string {
  const panels: string[] = [];
  let top = MARGIN;
  for (let first = 0; first < scenarios.length; first += COLUMNS) {
    const row = scenarios.slice(first, first + COLUMNS);
    for (const [column, scenario] of row.entries()) {
      panels.push(`<g transform="translate(${MARGIN + column * PANEL_WIDTH} ${top})">`, ...drawPanel(scenario), "</g>");
    }
    top += HEADING_HEIGHT + Math.max(...row.map((scenario) => barsOf(scenario).length)) * ROW_HEIGHT + MARGIN;
  }
  const width = MARGIN + COLUMNS * PANEL_WIDTH;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${top}" viewBox="0 0 ${width} ${top}" role="img">`,
    "<title>Tailwater beside its peers</title>",
    `<style>${STYLE}</style>`,
    `<rect class="paper" width="${width}" height="${top}" rx="6"/>`,
    ...panels,
    "</svg>\n",
  ].join("\n");
}

/** An entrant with a note did other work, so its bar would mislead. */
function barsOf({ entrants }: ScenarioResult): ScenarioResult["entrants"] {
  return entrants.filter(({ note }) => note === undefined);
}

function drawPanel(scenario: ScenarioResult): string[] {
  const [figure = "perSecond"] = scenario.figures;
  const bars = barsOf(scenario);
  const highest = Math.max(Number.MIN_VALUE, ...bars.map(({ summary }) => summary[figure]?.max ?? 0));
  const x = (value: number): number => LABEL_WIDTH + Math.round((Math.max(0, value) / highest) * BAR_WIDTH);
  return [
    `<text class="title" y="13">${escapeXml(scenario.title)}</text>`,
    `<text class="unit" y="30">${FIGURE_NAMES[figure]}; ${figure === "perSecond" ? "more" : "less"} is better</text>`,
    ...bars.flatMap(({ name, label, summary }, index) => {
      const y = HEADING_HEIGHT + index * ROW_HEIGHT;
      const spread = summary[figure];
      const caption = `<text y="${y + 12}">${escapeXml(label)}</text>`;
      if (!spread) return [caption, `<text class="unit" x="${LABEL_WIDTH}" y="${y + 12}">skipped</text>`];
      const width = Math.max(1, x(spread.median) - LABEL_WIDTH);
      return [
        caption,
        `<rect class="${name === "tailwater" ? "ours" : "theirs"}" x="${LABEL_WIDTH}" y="${y}" width="${width}" height="15"/>`,
        `<path d="M${x(spread.min)} ${y + 7.5}H${x(spread.max)}"/>`,
        `<text x="${x(spread.max) + 6}" y="${y + 12}">${amount(figure, spread.median)}</text>`,
      ];
    }),
  ];
}

function escapeXml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
