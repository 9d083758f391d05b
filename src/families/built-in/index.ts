import type { Format } from "../format.ts";
import { APERTUS } from "./apertus.ts";
import { COHERE_FAMILY } from "./cohere.ts";
import { DEEPSEEK_FAMILY } from "./deepseek.ts";
import { GEMMA_FAMILY } from "./gemma.ts";
import { GENERIC } from "./generic.ts";
import { GLM_FAMILY } from "./glm.ts";
import { HARMONY } from "./gpt-oss.ts";
import { GRANITE_3 } from "./granite3.ts";
import { HERMES_FAMILY } from "./hermes.ts";
import { HUNYUAN_FAMILY } from "./hunyuan.ts";
import { INKLING } from "./inkling.ts";
import { INTERNLM_2 } from "./internlm2.ts";
import { KIMI_FAMILY } from "./kimi.ts";
import { LFM_2 } from "./lfm2.ts";
import { LLAMA_FAMILY } from "./llama.ts";
import { LONGCAT } from "./longcat.ts";
import { MINICPM_5 } from "./minicpm5.ts";
import { MINIMAX_FAMILY } from "./minimax.ts";
import { MISTRAL_FAMILY } from "./mistral.ts";
import { MUSE } from "./muse.ts";
import { NEMOTRON_NANO_2 } from "./nemotron-nano2.ts";
import { OLMO_FAMILY } from "./olmo3.ts";
import { PHI_4_MINI } from "./phi4-mini.ts";
import { QWEN_XML_FAMILY } from "./qwen-xml.ts";
import { STEP_3 } from "./step3.ts";

/**
 * Where a checkpoint's name fits several, the first is taken. So a model comes before the one that it
 * was made from (`DeepSeek-R1-Distill-Qwen`, `Hermes-3-Llama`), and a family's plainest member comes last in it.
 */
export const FORMATS: readonly Format[] = [
  ...DEEPSEEK_FAMILY,
  ...KIMI_FAMILY,
  ...MINIMAX_FAMILY,
  ...HUNYUAN_FAMILY,
  ...GLM_FAMILY,
  NEMOTRON_NANO_2,
  ...QWEN_XML_FAMILY,
  LONGCAT,
  MINICPM_5,
  ...HERMES_FAMILY,
  ...GEMMA_FAMILY,
  ...MISTRAL_FAMILY,
  ...LLAMA_FAMILY,
  ...COHERE_FAMILY,
  GRANITE_3,
  PHI_4_MINI,
  ...OLMO_FAMILY,
  LFM_2,
  STEP_3,
  APERTUS,
  INTERNLM_2,
  MUSE,
  INKLING,
  HARMONY,
  GENERIC,
];
