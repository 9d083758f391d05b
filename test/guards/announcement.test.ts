import { expect, test } from "vitest";
import { endsInAnnouncement } from "../../src/guards/announcement.ts";

test.each([
  "Now I'll edit the file:",
  "Now I’ll edit the file:\n\n",
  "The test fails. Why? The path is wrong. Let me fix `a.js`:",
  "Found it.\n\n**Next, the config:**",
  "Now I can edit the file:",
  "Now I'll search for `done?`:",
  "Let me check the logs.",
  "Now I'll run the tests.",
  "Je vais maintenant modifier le fichier :",
  "Теперь я изменю файл:",
  "现在我来修改文件：",
  "次にファイルを編集します：",
  "이제 파일을 수정하겠습니다:",
  "سأقوم الآن بتعديل الملف:",
  "अब मैं फ़ाइल बदलूँगा:",
  "አሁን ፋይሉን አስተካክላለሁ፦",
  "你看到了吗？现在我来修改文件：",
])("%j announces a step", (text) => {
  expect(endsInAnnouncement(text)).toBe(true);
});

test.each([
  "",
  "The tests pass.",
  "I edited the file:\n\n- a.js",
  "Now I'll explain: the path was wrong, and it is fixed.\n\nAll done.",
  "Here it is:\n```python\nif done:\n```",
  "All green :tada:",
  "Done (:",
  "Shall I edit the file?",
  "Now I'll edit the file, is that right?",
  "要我修改文件吗？",
  "هل أعدل الملف؟",
  "Let me know if you want more.",
  "Let me know which one to change:",
  "Would you like me to go on:",
  "Please paste the log here:",
  "I can edit the file if you like.",
  "Now I'll wait for your reply.",
  "I can also do these:",
  "Si vous voulez, je peux continuer :",
  "如果你需要，我可以继续：",
  "Add this:\n\n    if done:",
])("%j is a finished answer", (text) => {
  expect(endsInAnnouncement(text)).toBe(false);
});
