// A real Kubernetes control plane on loopback, with no kubelet.
import assert from "node:assert/strict";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../bench/free-port.mjs";

/** None of these minds that the nodes never report. */
const CONTROLLERS = "deployment,replicaset,statefulset,serviceaccount,disruption";

/** Starts it, and gives ways to run kubectl against it in `namespace`. */
export async function startControlPlane(programs, namespace) {
  const address = async (scheme) => `${scheme}://127.0.0.1:${await freePort()}`;
  const [etcd, peer, server] = [await address("http"), await address("http"), await address("https")];
  const token = randomUUID();
  const authority = join(programs.folder, "certificates/apiserver.crt");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "check", cluster: { server, "certificate-authority": authority } }],
    users: [{ name: "check", user: { token } }],
    contexts: [{ name: "check", context: { cluster: "check", user: "check", namespace } }],
    "current-context": "check",
  };
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const write = (name, text) => writeFileSync(join(programs.folder, name), text);
  write("kubeconfig", JSON.stringify(config));
  write("tokens.csv", `${token},check,check,system:masters\n`);
  write("accounts.key", privateKey.export({ type: "pkcs1", format: "pem" }));
  const kubeconfig = `--kubeconfig=${join(programs.folder, "kubeconfig")}`;

  /** `input` is an object for `-f -`. */
  const attempt = (args, input) => programs.run(["kubectl", kubeconfig, ...args], { input: JSON.stringify(input) });
  /** A warning fails too, since that is how Pod Security answers a Deployment. */
  function kubectl(args, input) {
    const { status, stdout, stderr } = attempt(args, input);
    assert.ok(status === 0 && !stderr, `kubectl ${args[0]}: ${stderr}`);
    return stdout;
  }

  programs.start([
    "etcd",
    "--data-dir=etcd",
    `--listen-client-urls=${etcd}`,
    `--advertise-client-urls=${etcd}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ]);
  const api = programs.start([
    "kube-apiserver",
    `--etcd-servers=${etcd}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    `--secure-port=${new URL(server).port}`,
    // The reconciler refuses a loopback address.
    "--endpoint-reconciler-type=none",
    "--cert-dir=certificates",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--service-account-issuer=check",
    "--service-account-key-file=accounts.key",
    "--service-account-signing-key-file=accounts.key",
    "--service-cluster-ip-range=10.96.0.0/24",
    // It would mark the nodes as not ready.
    "--disable-admission-plugins=TaintNodesByCondition",
  ]);
  await api.until("the API server", () => existsSync(authority) && attempt(["get", "--raw=/readyz"]).status === 0);
  const alone = [kubeconfig, "--secure-port=0", "--leader-elect=false"];
  programs.start(["kube-controller-manager", ...alone, `--controllers=${CONTROLLERS}`]);
  programs.start(["kube-scheduler", ...alone]);
  return { attempt, kubectl, get: (...args) => JSON.parse(kubectl(["get", ...args, "--output=json"])) };
}
