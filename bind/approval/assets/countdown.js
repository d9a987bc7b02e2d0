// Counts down from what the server said, so a phone whose clock is wrong still agrees.
// It never reloads the page, which could move a button under a finger.
for (const box of document.querySelectorAll(".countdown")) {
  const [running, over] = box.children;
  const end = Date.now() + 1000 * box.dataset.seconds;
  const digit = (d) => String.fromCharCode(Number(box.dataset.zero) + Number(d));
  const tick = () => {
    const left = Math.round((end - Date.now()) / 1000);
    const clock = Math.floor(left / 60) + ":" + String(left % 60).padStart(2, "0");
    running.lastElementChild.textContent = clock.replace(/\d/g, digit);
    running.hidden = left <= 0;
    over.hidden = left > 0;
    if (left > 0) setTimeout(tick, 250);
  };
  tick();
  box.hidden = false;
}
