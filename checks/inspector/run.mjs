// Uses the inspector and the Traffic page in Chromium, and leaves screenshots in .cache/inspector/.
import "./inspector.mjs";
import "./traffic.mjs";
