// A shared chat can only be read.
import { enhance } from "./prose.js";
import "./embeds.js";

enhance(document.getElementById("messages"));
