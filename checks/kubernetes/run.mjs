// Applies deploy/kubernetes to a real control plane, and then runs the pods' commands as plain processes.
// All runs on loopback. Needs micromamba and conda-forge the first time. README.md has the method.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../bench/free-port.mjs";
import { importSource } from "../../scripts/import-source.mjs";
import { answer, GPT_OSS, runChecks } from "../clients/rig.mjs";
import { startControlPlane } from "./control-plane.mjs";
import { Programs, ROOT, until } from "./programs.mjs";

const NAMESPACE = "restricted";
const PROXY = "harmony-edge";
const VALKEY = "harmony-edge-valkey";
const NODES = ["node-1", "node-2", "node-3"];
const SECRET = Object.fromEntries(
  ["API_KEYS", "OPERATOR_KEYS", "VALKEY_PASSWORD"].map((name) => [name, randomBytes(24).toString("hex")]),
);

const { startOrigin } = await importSource("test/support/edge.ts");
const programs = new Programs();
const valkeyPort = String(await freePort());
let cluster;

const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();
const selected = (labels) =>
  cluster.get("pods", `--selector=${Object.entries(labels).map((pair) => pair.join("="))}`).items;
const podsOf = (name) => selected({ "app.kubernetes.io/name": name });
const portOf = (container, port) => container.ports.find(({ name }) => name === port)?.containerPort ?? port;

function applies() {
  const { kubectl } = cluster;
  const room = { cpu: "8", memory: "32Gi", pods: "110" };
  for (const name of NODES) {
    const metadata = { name, labels: { "kubernetes.io/hostname": name } };
    kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "Node", metadata, status: { capacity: room } });
  }
  kubectl(["create", "namespace", NAMESPACE]);
  const levels = ["enforce", "warn"].map((mode) => `pod-security.kubernetes.io/${mode}=restricted`);
  kubectl(["label", "namespace", NAMESPACE, ...levels]);
  const literals = Object.entries(SECRET).map(([name, value]) => `--from-literal=${name}=${value}`);
  kubectl(["create", "secret", "generic", PROXY, ...literals]);
  const made = kubectl(["apply", "--validate=strict", "-k", join(ROOT, "deploy/kubernetes")]);
  return `${made.trim().split("\n").length} objects`;
}

async function createsPods() {
  const nodes = () => podsOf(PROXY).flatMap(({ spec }) => spec.nodeName ?? []);
  await until("the pods", () => nodes().length === 3 && podsOf(VALKEY).length === 1);
  assert.deepEqual(nodes().sort(), NODES);
  assert.deepEqual(namesOf(cluster.get("persistentvolumeclaims").items), [`data-${VALKEY}-0`]);
}

function refusesDamage() {
  const { spec } = cluster.get("deployment", PROXY).spec.template;
  const create = (change) =>
    cluster.attempt(["create", "--validate=strict", "--dry-run=server", "-f", "-"], {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "copy" },
      spec: { ...spec, ...change },
    }).stderr;
  assert.equal(create({}), "");
  assert.match(create({ terminationGraceSeconds: 1 }), /unknown field/);
  assert.match(create({ securityContext: {} }), /violates PodSecurity "restricted/);
}

function selectsItsPods() {
  const assertSelects = (labels, name) => assert.deepEqual(namesOf(selected(labels)), namesOf(podsOf(name)));
  for (const name of [PROXY, VALKEY]) {
    const { selector, ports } = cluster.get("service", name).spec;
    assertSelects(selector, name);
    assert.equal(portOf(podsOf(name)[0].spec.containers[0], ports[0].targetPort), ports[0].port);
  }
  const { podSelector, ingress } = cluster.get("networkpolicy", VALKEY).spec;
  assertSelects(podSelector.matchLabels, VALKEY);
  const peers = ingress.flatMap(({ from }) => from);
  assert.equal(peers.length, 1);
  assertSelects(peers[0].podSelector.matchLabels, PROXY);
  assert.equal(ingress[0].ports[0].port, cluster.get("service", VALKEY).spec.ports[0].port);
}

async function evictsOneAtATime() {
  const names = namesOf(podsOf(PROXY));
  // A kubelet would report this.
  const ready = JSON.stringify({ status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] } });
  for (const name of names) cluster.kubectl(["patch", "pod", name, "--subresource=status", "--patch", ready]);
  await until("the budget", () => cluster.get("poddisruptionbudget", PROXY).status.currentHealthy === 3);
  const evict = (name) =>
    cluster.attempt(["create", `--raw=/api/v1/namespaces/${NAMESPACE}/pods/${name}/eviction`, "-f", "-"], {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name },
    }).stderr;
  assert.equal(evict(names[0]), "");
  assert.match(evict(names[1]), /disruption budget/);
}

function outlastsTheDrain() {
  const { containers, terminationGracePeriodSeconds: grace } = podsOf(PROXY)[0].spec;
  const [{ args, lifecycle }] = containers;
  const pause = Number(lifecycle.preStop.exec.command[1]);
  const drain = Number(args[args.indexOf("--drain-seconds") + 1]);
  assert.ok(grace > pause + drain + 1);
  return `${grace} s, for ${pause} s and ${drain} s`;
}

/** A pod's container, with its environment and arguments filled in as a kubelet would. */
function containerOf(name) {
  const [container] = podsOf(name)[0].spec.containers;
  const secret = ({ name }) =>
    Object.fromEntries(Object.entries(cluster.get("secret", name).data).map(([key, value]) => [key, atob(value)]));
  const env = {};
  const expand = (text) => text.replace(/\$\((\w+)\)/g, (_, key) => env[key] ?? assert.fail(`${key} is not set`));
  for (const { secretRef, configMapRef } of container.envFrom ?? [])
    Object.assign(env, secretRef ? secret(secretRef) : cluster.get("configmap", configMapRef.name).data);
  for (const { name, value, valueFrom } of container.env)
    env[name] = valueFrom ? secret(valueFrom.secretKeyRef)[valueFrom.secretKeyRef.key] : expand(value);
  return { ...container, env, args: container.args.map(expand) };
}

const valkeyCli = (words, env = { REDISCLI_AUTH: SECRET.VALKEY_PASSWORD }) =>
  programs.run(["valkey-cli", "-p", valkeyPort, ...words], { env });

async function runsValkey() {
  const { command, args, env, readinessProbe, volumeMounts } = containerOf(VALKEY);
  const volume = join(programs.folder, "valkey");
  mkdirSync(volume);
  const local = args.map((word) => (word === volumeMounts[0].mountPath ? volume : word));
  const isReady = (env) => valkeyCli(readinessProbe.exec.command.slice(1), env).status === 0;
  async function start() {
    const server = programs.start([...command, ...local, "--bind", "127.0.0.1", "--port", valkeyPort], env);
    await server.until("Valkey", () => isReady(env));
    return server;
  }
  const first = await start();
  assert.ok(!isReady({}), "it answers with no password");
  assert.match(valkeyCli(["config", "get", "maxmemory-policy"]).stdout, /noeviction/);
  valkeyCli(["set", "kept", "yes"]);
  await first.stop("SIGKILL");
  await start();
  assert.equal(valkeyCli(["getdel", "kept"]).stdout.trim(), "yes");
}

const dataDirectory = join(programs.folder, "proxy");

/** Gives `use` the proxy's container as a process: the Dockerfile's entry point, with the pod's arguments and settings. */
async function withProxy(use) {
  const { args, env, startupProbe, livenessProbe, readinessProbe } = containerOf(PROXY);
  const entryPoint = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(readFileSync(join(ROOT, "Dockerfile"), "utf8"))[1]);
  const local = {
    node: process.execPath,
    "dist/cli.js": join(ROOT, "dist/cli.js"),
    "0.0.0.0": "127.0.0.1",
    "/data": dataDirectory,
  };
  const store = `@${VALKEY}:${cluster.get("service", VALKEY).spec.ports[0].port}`;
  assert.ok(env.STORAGE_URL.endsWith(store), "STORAGE_URL does not name Valkey's Service");
  const origin = await startOrigin();
  const url = `http://127.0.0.1:${await freePort()}`;
  const server = programs.start(
    [...entryPoint.map((word) => local[word] ?? word), ...args, "--port", new URL(url).port],
    {
      ...env,
      ORIGINS: origin.url,
      STORAGE_URL: env.STORAGE_URL.replace(store, `@127.0.0.1:${valkeyPort}`),
    },
  );
  const respond = (fields) =>
    fetch(`${url}/v1/responses`, {
      method: "POST",
      headers: { authorization: `Bearer ${SECRET.API_KEYS}` },
      body: JSON.stringify({ model: GPT_OSS, input: "Hello.", ...fields }),
    });
  try {
    for (const { httpGet } of [startupProbe, livenessProbe, readinessProbe])
      await server.until(httpGet.path, async () => (await fetch(url + httpGet.path).catch(() => {}))?.ok);
    await use({ server, origin, respond });
  } finally {
    await server.stop("SIGINT");
    await origin.close();
  }
}

async function drains({ server, origin, respond }) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  origin.play({ text: answer("Hello from the pod, and goodbye."), hold: { after: "pod", until: released } });
  const reply = await respond({ stream: true });
  const stopped = server.stop("SIGTERM");
  await sleep(2000);
  release();
  assert.match(await reply.text(), /response\.completed.*Hello from the pod, and goodbye\./s);
  assert.equal(await stopped, 0);
}

async function storesInValkey({ origin, respond }) {
  origin.play({ text: answer("Hello.") });
  const { id } = await (await respond()).json();
  await withProxy(async (other) => {
    other.origin.play({ text: answer("Hello again.") });
    const { status } = await other.respond({ previous_response_id: id });
    assert.equal(status, 200, "a second replica cannot go on from the first one's response");
  });
  assert.ok(!existsSync(dataDirectory), "it wrote to /data, which is read-only in the pod");
}

try {
  cluster = await startControlPlane(programs, NAMESPACE);
  await runChecks([
    ["The manifests apply, strictly and with no warning", applies],
    ["The pods are admitted as restricted, and the proxy's get a node each", createsPods],
    ["The same server refuses a misspelt field, and a pod that may be root", refusesDamage],
    ["The Services and the NetworkPolicy name the right pods and ports", selectsItsPods],
    ["The budget allows one eviction, and refuses a second", evictsOneAtATime],
    ["The grace period outlasts the pause and the drain", outlastsTheDrain],
    ["Valkey's command passes its probe, needs the password, and keeps a write through SIGKILL", runsValkey],
    ["The proxy's command passes its probes, and finishes a stream after SIGTERM", () => withProxy(drains)],
    ["Two replicas share a response through Valkey, and keep nothing in /data", () => withProxy(storesInValkey)],
  ]);
} finally {
  await programs.close();
}
