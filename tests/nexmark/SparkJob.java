import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;

/**
 * SparkJob FOLDER...: runs and times each folder's job in turn. A folder holds schemas.properties,
 * topics.properties, source.properties, sink.properties and job.sql.
 */
public final class SparkJob {
    public static void main(String[] folders) {
        try {
            SparkSession spark = SparkSession.builder().getOrCreate();
            spark.sparkContext().setLogLevel("ERROR");
            for (String folder : folders) {
                run(spark, Path.of(folder));
            }
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void run(SparkSession spark, Path folder) throws Exception {
        var topics = Jobs.read(folder.resolve("topics.properties"));
        for (var schema : Jobs.read(folder.resolve("schemas.properties")).entrySet()) {
            spark.readStream().format("kafka").options(Jobs.read(folder.resolve("source.properties")))
                    .option("subscribe", topics.get(schema.getKey())).load()
                    .selectExpr("from_json(string(value), '" + schema.getValue() + "') AS event")
                    .selectExpr("inline(array(event))") // or a filter would parse each record again
                    .createOrReplaceTempView(schema.getKey());
        }
        System.gc();
        StreamingQuery query = spark.sql(Files.readString(folder.resolve("job.sql")))
                .selectExpr("to_json(struct(*)) AS value")
                .writeStream().format("kafka").options(Jobs.read(folder.resolve("sink.properties")))
                .trigger(Trigger.AvailableNow()).start();
        Jobs.time(() -> query.awaitTermination(Long.MAX_VALUE));
    }
}
