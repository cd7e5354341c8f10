// The Duel tab: rock-paper-scissors against the predictor. A game is a seed and a digit for each of the player's moves.

import { byId, counted, make, say, tab } from "./common.js";
import { Runner } from "./server.js";
import { session } from "./session.js";

const runner = new Runner(tab("duel").querySelector(".news"));
const NAMES = ["rock", "paper", "scissors"];
const newGame = () => ({ seed: crypto.getRandomValues(new Uint32Array(1))[0], moves: "" });
let game = session.get("game") ?? newGame();
let pending = ""; // the moves that the server has not answered yet, and which do not count until then

function showHabits(heading, habits) {
  say("habits-heading", heading);
  byId("habits").replaceChildren(...habits.map((text) => make("li", {}, text)));
}

async function update() {
  const asked = { ...game, moves: game.moves + pending };
  if (!asked.moves) {
    runner.cancel();
    say("score", "You 0, computer 0");
    for (const id of ["round", "guessed"]) say(id, "");
    return showHabits("", []);
  }
  const result = await runner.run("duel", asked, ({ error, hasStopped }) => {
    if (error) pending = "";
    if (hasStopped) say("round", "Reroll has stopped, so that move was not played.", "bad");
  });
  if (!result) return;
  [game, pending] = [asked, ""];
  session.set("game", game);
  session.set("title", `duel, ${counted(game.moves.length, "round")}`);
  const { computer, outcome, report, guesses, habits } = result;
  say("score", `You ${report.losses}, computer ${report.wins}`);
  // The outcome is -1, 0 or 1, from the computer's side.
  const end = ["You win.", "A tie.", "The computer wins."][outcome + 1];
  say("round", `Your ${NAMES[game.moves.at(-1)]} met ${NAMES[computer]}. ${end}`, ["good", "", "bad"][outcome + 1]);
  say("guessed", `After ${counted(report.rounds, "round")}: ${guesses.join(" ")}`);
  showHabits(habits[0], habits[1]);
}

function begin(moves) {
  [game, pending] = [newGame(), moves];
  session.set("game", game);
  session.set("title", "duel, a new game");
  update();
}

function play(move) {
  pending += move;
  update();
}

for (const button of byId("moves").querySelectorAll("button")) button.onclick = () => play(button.value);
// The game so far stays among the earlier sessions.
byId("restart").onclick = () => {
  if (game.moves) session.branch();
  begin("");
};
addEventListener("keydown", (event) => {
  const move = ["r", "p", "s", "1", "2", "3"].indexOf(event.key.toLowerCase());
  const isPlain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (move >= 0 && isPlain && !tab("duel").hidden) play(move % 3);
});

// A player who, like most people, seldom repeats a move.
export const example = () => begin("012021012102012012102101201202101201210120120212010212012010");

export const start = update;
