import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** Runs HDFS and YARN on loopback until standard input ends. Clients' settings go to args[0]. */
void main(String[] args) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler((_, error) -> {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    });
    Configuration settings = new YarnConfiguration();
    settings.set("hdfs.minidfs.basedir", args[0] + "/hdfs");
    for (String role : new String[] {"resourcemanager", "nodemanager", "timeline-service"}) {
        settings.set("yarn." + role + ".hostname", "127.0.0.1");
        settings.set("yarn." + role + ".bind-host", "127.0.0.1");
    }
    settings.setBoolean("yarn.nodemanager.vmem-check-enabled", false);
    settings.setBoolean("yarn.nodemanager.pmem-check-enabled", false);
    settings.setBoolean("yarn.nodemanager.disk-health-checker.enable", false);
    settings.setFloat("yarn.scheduler.capacity.maximum-am-resource-percent", 1);
    settings.setInt("yarn.minicluster.yarn.nodemanager.resource.memory-mb", 8192);
    settings.set("yarn.scheduler.capacity.root.queues", "default");
    settings.setInt("yarn.scheduler.capacity.root.default.capacity", 100);
    MiniDFSCluster hdfs = new MiniDFSCluster.Builder(settings).build();
    hdfs.waitActive();
    MiniYARNCluster yarn = new MiniYARNCluster("cobuy", 1, 1, 1);
    yarn.init(settings);
    yarn.start();
    yarn.waitForNodeManagersToConnect(60000);

    Configuration client = new Configuration(false);
    client.set("fs.defaultFS", hdfs.getURI().toString());
    for (String key : new String[] {"address", "scheduler.address", "webapp.address"}) {
        String name = "yarn.resourcemanager." + key;
        client.set(name, yarn.getConfig().get(name));
    }
    try (FileOutputStream file = new FileOutputStream(new File(args[0], "core-site.xml"))) {
        client.writeXml(file);
    }
    Files.copy(Path.of(args[0], "core-site.xml"), Path.of(args[0], "yarn-site.xml"));
    IO.println("ready");
    System.in.read();
    System.exit(0);
}
