// Counts down to a deadline. At zero it reloads the page, because only the server knows whether
// the deadline has passed.
const timer = document.querySelector("[data-seconds]");
const deadline = Date.now() + 1000 * timer.dataset.seconds;

function updateTimer() {
  const remainingSeconds = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
  const minutes = Math.floor(remainingSeconds / 60);
  timer.textContent = `${minutes}:${String(remainingSeconds % 60).padStart(2, "0")}`;
  setTimeout(remainingSeconds > 0 ? updateTimer : () => location.reload(), 250);
}
updateTimer();
