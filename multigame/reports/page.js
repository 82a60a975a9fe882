const COLUMN_LETTERS = "abcdefghjklmnopqrstuvwxyz";

function add(svg, kind, attributes, text = "") {
  const shape = document.createElementNS(svg.namespaceURI, kind);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  svg.append(shape);
}

function label(svg, x, y, fill, text) {
  const style = { "text-anchor": "middle", "dominant-baseline": "central", "font-size": 3.4 };
  add(svg, "text", { x, y, fill, ...style }, text);
}

// A cell is 10 units wide, and the coordinates take one more row and column.
function draw(svg, game, frame) {
  const shift = (row) => 5 * game.slant * row;
  const width = 10 * game.columns + shift(game.rows - 1);
  svg.setAttribute("viewBox", `-7 0 ${width + 7} ${10 * game.rows + 7}`);
  svg.replaceChildren();
  frame.board.forEach((stone, cell) => {
    const row = Math.floor(cell / game.columns), column = cell % game.columns;
    const x = 10 * column + shift(row), y = 10 * row, percent = frame.policy[cell];
    const square = { x, y, width: 10, height: 10 };
    add(svg, "rect", { ...square, fill: "#e9e4d8", stroke: "white", "stroke-width": 0.4 });
    if (percent) add(svg, "rect", { ...square, fill: "#f07c00", opacity: Math.sqrt(percent / 100), class: "policy" });
    const fill = stone > 0 ? "#1c1e21" : "white";
    if (stone) add(svg, "circle", { cx: x + 5, cy: y + 5, r: 4, fill, stroke: "#1c1e21", "stroke-width": 0.3 });
    if (percent) label(svg, x + 5, y + 5, stone > 0 ? "white" : "#1c1e21", percent);
    if (column === 0) label(svg, x - 3.5, y + 5, "#5b6168", game.rows - row);
    if (row === game.rows - 1) label(svg, x + 5, y + 13.5, "#5b6168", COLUMN_LETTERS[column]);
  });
}

for (const figure of document.querySelectorAll(".game")) {
  const game = JSON.parse(figure.dataset.game), slider = figure.querySelector("input");
  const show = () => {
    const frame = game.frames[slider.valueAsNumber];
    draw(figure.querySelector("svg"), game, frame);
    figure.querySelector("output").textContent = frame.text;
  };
  slider.addEventListener("input", show);
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      slider.stepUp(Number(button.dataset.step));
      show();
    });
  }
  show();
}
