// Every page works without this script, which adds live updates, dialogs and shortcuts.

import { watchDialogs } from "./dialog.js";
import { watchKeys } from "./keys.js";
import { loadParts, stayLive } from "./live.js";
import { watchSettings } from "./settings.js";
import { takeTokenFromLink } from "./signin.js";
import { watchTimeline } from "./timeline.js";

watchSettings();
takeTokenFromLink();
watchDialogs();
watchKeys();
watchTimeline();
loadParts();
stayLive();
