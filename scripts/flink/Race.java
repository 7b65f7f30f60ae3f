import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;

/**
 * For each line of stdin, the path of a script: runs it, prints "ready", and cancels it at the next line.
 * Arguments: parallelism, checkpoint interval in ms, and a folder for checkpoints.
 */
public class Race {
  static final long POLL_MS = 5;
  static final long WATCH_MS = 1000;
  static final BlockingQueue<String> LINES = new LinkedBlockingQueue<>();

  public static void main(String[] args) {
    new Thread(() -> new BufferedReader(new InputStreamReader(System.in)).lines().forEach(LINES::add)).start();
    try {
      race(args);
    } catch (Exception error) {
      Throwable cause = error;
      while (cause.getCause() != null) cause = cause.getCause();
      System.out.println("FAILED: " + cause);
    }
    System.exit(1);
  }

  static void race(String[] args) throws Exception {
    LocalFlink flink = new LocalFlink(Integer.parseInt(args[0]), Map.of(
        "taskmanager.memory.network.min", "512m",
        "taskmanager.memory.network.max", "512m",
        // Window aggregates buffer their rows in managed memory.
        "taskmanager.memory.managed.size", "2g"));
    Map<String, String> tuning = Map.of(
        "parallelism.default", args[0],
        "execution.checkpointing.interval", args[1] + " ms",
        "execution.checkpointing.mode", "EXACTLY_ONCE",
        "execution.checkpointing.dir", Path.of(args[2]).toUri().toString(),
        "restart-strategy.type", "none",
        "state.backend.type", "hashmap",
        "pipeline.object-reuse", "true",
        "table.optimizer.agg-phase-strategy", "TWO_PHASE");

    while (true) {
      JobID job = start(flink, LINES.take(), tuning);
      System.out.println("ready");
      while (LINES.poll(WATCH_MS, TimeUnit.MILLISECONDS) == null) graphOf(flink, job);
      flink.cluster.cancelJob(job).get();
      flink.cluster.requestJobResult(job).get();
      System.gc();
      System.out.println("cancelled");
    }
  }

  /** Returns once every task is running. */
  static JobID start(LocalFlink flink, String script, Map<String, String> tuning) throws Exception {
    JobID job = flink.run(Files.readString(Path.of(script)), tuning).getJobClient().orElseThrow().getJobID();
    while (!isRunning(graphOf(flink, job))) Thread.sleep(POLL_MS);
    return job;
  }

  static AccessExecutionGraph graphOf(LocalFlink flink, JobID job) throws Exception {
    AccessExecutionGraph graph = flink.cluster.getExecutionGraph(job).get();
    if (graph.getFailureInfo() == null) return graph;
    throw new IllegalStateException(graph.getFailureInfo().getException());
  }

  static boolean isRunning(AccessExecutionGraph graph) {
    for (var task : graph.getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) return false;
    }
    return !graph.getAllVertices().isEmpty();
  }
}
