import { byId, counted, make, say, tab } from "./common.js";
import { Runner } from "./server.js";
import { session } from "./session.js";

const runner = new Runner(tab("duel").querySelector(".news"));
const NAMES = ["rock", "paper", "scissors"];
const CLEAR_HABIT = 0.01;
const percent = (share) => `${Math.round(100 * share)}%`;
const newGame = () => ({ seed: crypto.getRandomValues(new Uint32Array(1))[0], moves: "" });
let game = session.get("game") ?? newGame();
let pending = ""; // moves count only once the server has answered them

function showHabits(habits = []) {
  const clear = habits.filter((habit) => habit.p_value < CLEAR_HABIT);
  const texts = clear.map(
    ({ text, share, by_chance }) => `${text} ${percent(share)} of the time, where chance gives ${percent(by_chance)}.`,
  );
  byId("habits").replaceChildren(
    ...(texts.length ? texts : ["None stands out from chance yet."]).map((text) => make("li", {}, text)),
  );
}

async function update() {
  const asked = { ...game, moves: game.moves + pending };
  if (!asked.moves) {
    runner.cancel();
    say("score", "You 0, computer 0");
    for (const id of ["round", "guessed"]) say(id, "");
    return showHabits();
  }
  const result = await runner.run("duel", asked, ({ error, hasStopped }) => {
    if (error) pending = "";
    if (hasStopped) say("round", "Reroll has stopped, so that move was not played.", "bad");
  });
  if (!result) return;
  [game, pending] = [asked, ""];
  session.set("game", game);
  const { computer, outcome, report } = result;
  say("score", `You ${report.losses}, computer ${report.wins}`);
  const end = ["You win.", "A tie.", "The computer wins."][outcome + 1];
  say("round", `Your ${NAMES[game.moves.at(-1)]} met ${NAMES[computer]}. ${end}`, ["good", "", "bad"][outcome + 1]);
  const chance = `Chance gives 33% (p = ${report.p_value.toPrecision(2)}).`;
  say(
    "guessed",
    `In ${counted(report.rounds, "round")} it guessed ${percent(report.accuracy)} of your moves. ${chance}`,
  );
  showHabits(report.habits);
}

function play(move) {
  pending += move;
  update();
}

for (const button of byId("moves").querySelectorAll("button")) button.onclick = () => play(button.value);
byId("restart").onclick = () => {
  [game, pending] = [newGame(), ""];
  session.set("game", game);
  update();
};
addEventListener("keydown", (event) => {
  const move = ["r", "p", "s", "1", "2", "3"].indexOf(event.key.toLowerCase());
  const isPlain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (move >= 0 && isPlain && !tab("duel").hidden) play(move % 3);
});

export const start = update;
