// A countdown's beeps. They are scheduled at once on the audio clock, which a busy or hidden page cannot delay.

const BEEPS = 6;
const APART_MS = 500;
const BEEP_SECONDS = 0.06;
const [BEEP_HERTZ, LAST_BEEP_HERTZ] = [880, 1320];
export const LEAD_MS = BEEPS * APART_MS; // a shorter countdown has no room for all the beeps
let audio = null;
let sounding = []; // the scheduled tones; `silence` replaces this list, which tells a waiting `beepUntil` to give up

/** Start the audio. Call this from a click or a key before the countdown, since starting takes a moment. */
export function wakeAudio() {
  audio ??= new AudioContext({ latencyHint: "interactive" });
  audio.resume();
}

export function silence() {
  for (const tone of sounding) tone.stop();
  sounding = [];
}

/** Schedule the beeps so that the last is heard at `end`, which is a time of performance.now(). */
export async function beepUntil(end) {
  silence();
  wakeAudio();
  const ownTones = sounding;
  while (!audio.getOutputTimestamp().contextTime && performance.now() < end) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  if (ownTones !== sounding) return;
  // These are the two clocks' times for the sound that leaves the speaker now, so the output's delay is allowed for.
  const { contextTime, performanceTime } = audio.getOutputTimestamp();
  const volume = new GainNode(audio, { gain: 0.25 });
  volume.connect(audio.destination);
  for (let before = 0; before < BEEPS; before++) {
    const at = contextTime + (end - before * APART_MS - performanceTime) / 1000;
    if (at < audio.currentTime) break;
    const tone = new OscillatorNode(audio, { frequency: before ? BEEP_HERTZ : LAST_BEEP_HERTZ });
    tone.connect(volume);
    tone.start(at);
    tone.stop(at + BEEP_SECONDS);
    sounding.push(tone);
  }
}
