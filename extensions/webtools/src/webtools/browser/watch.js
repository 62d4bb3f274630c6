// Runs in every frame before the page's own scripts, and keeps track of what they have under way.
(() => {
  const SHORT_TIMER_MS = 1000; // a longer one is seldom for content
  const REPEATS = 3; // a delay that has run out so often belongs to a poll or an animation
  const MAX_SCREENS = 4; // to scroll through; a feed has no end
  const WORKER_MS = 2000; // to wait for a new worker's first word
  const FRAME_MS = 50; // an inner frame that is out of sight gets no animation frames
  const LOADING = /^\W*(loading|please wait)\b.{0,30}(\.\.\.|…)\s*$|^\W*loading\W*$/im;
  const PLACEHOLDERS =
    "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=skeleton i], [class*=spinner i]";

  // WebRTC sends UDP by itself, and a company's policy can override the flag that forbids it.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  const { setTimeout, requestAnimationFrame } = window;
  const { stringify } = JSON;
  const roots = new Map(); // shadow roots by their hosts, closed ones too
  const gaps = new Set(); // why text may be missing
  const timers = new Map(); // for each that is set, whether to wait for it
  const fired = new Map(); // how often each delay has run out
  const workers = new Map(); // when each was started, until it has answered
  let runningDelay = null;
  let scrolledTo = 0;
  let screens = 0;

  function wrap(owner, name, apply) {
    owner[name] = new Proxy(owner[name], { apply });
  }

  wrap(Element.prototype, "attachShadow", (attach, host, args) => {
    const root = attach.apply(host, args);
    roots.set(host, root);
    return root;
  });

  wrap(window, "setTimeout", (set, _, [callback, delay = 0, ...args]) => {
    if (typeof callback !== "function") return set(callback, delay);
    const id = set(() => {
      timers.delete(id);
      fired.set(delay, (fired.get(delay) ?? 0) + 1);
      runningDelay = delay;
      try {
        callback.apply(window, args);
      } finally {
        runningDelay = null;
      }
    }, delay);
    const repeats = delay === runningDelay || fired.get(delay) >= REPEATS;
    timers.set(id, delay <= SHORT_TIMER_MS && !repeats);
    return id;
  });

  wrap(window, "setInterval", (set, _, args) => {
    const id = set(...args);
    timers.set(id, false);
    return id;
  });

  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, (clear, _, [id]) => {
      timers.delete(id);
      clear(id);
    });
  }

  for (const name of ["WebSocket", "EventSource"]) {
    window[name] = new Proxy(window[name], {
      construct(...args) {
        gaps.add("socket");
        return Reflect.construct(...args);
      },
    });
  }

  window.Worker = new Proxy(Worker, {
    construct(...args) {
      const worker = Reflect.construct(...args);
      workers.set(worker, performance.now());
      for (const event of ["message", "error"]) worker.addEventListener(event, () => workers.delete(worker));
      return worker;
    },
  });

  function isWaiting() {
    const isYoung = (start) => performance.now() - start < WORKER_MS;
    return [...timers.values()].includes(true) || [...workers.values()].some(isYoung);
  }

  function showsPlaceholder() {
    const strictly = { opacityProperty: true, visibilityProperty: true };
    const isShown = (element) => element.offsetHeight !== 0 && element.checkVisibility(strictly);
    return [...document.querySelectorAll(PLACEHOLDERS)].some(isShown);
  }

  function drawnText() {
    const elements = document.body ? [document.body] : [];
    for (const [host, root] of roots) {
      if (host.isConnected) elements.push(...root.children);
    }
    return elements.map((e) => (e.matches("style, script") ? "" : (e.innerText ?? ""))).join("\n");
  }

  // One step down the page, to set off lazy content; at its end, back to the top, since a long
  // list may draw only the rows in view. Returns whether it moved.
  function scrollOn() {
    if (window !== top) return false;
    const height = document.scrollingElement?.scrollHeight ?? 0;
    const start = Math.max(scrolledTo, innerHeight);
    if (start < height && screens < MAX_SCREENS) {
      scrollTo({ top: start, behavior: "instant" });
      scrolledTo = Math.min(start + innerHeight, height);
      screens += 1;
      return true;
    }
    if (start < height) gaps.add("endless");
    const before = scrollY;
    scrollTo({ top: 0, behavior: "instant" });
    return scrollY !== before;
  }

  // The fields of `Look` in settling.py. Observers are told of changes only at an animation frame.
  async function look() {
    await new Promise((resolve) => {
      requestAnimationFrame(() => setTimeout(resolve));
      if (window !== top) setTimeout(resolve, FRAME_MS);
    });
    const text = drawnText();
    const busy = document.readyState === "loading" || scrollOn() || isWaiting();
    return stringify([text.length, busy, showsPlaceholder() || LOADING.test(text), timers.size > 0]);
  }

  const watch = { look, roots, gaps, stringify, frames: [] };
  Object.defineProperty(window, Symbol.for("webtools"), { value: watch });
})();
