// Reroll's tracer for Unity and other C#. Add this file to the project, and begin each file that draws with one of:
//
//     using Random = Reroll.Random;       // in place of System.Random
//     using Random = Reroll.UnityRandom;  // in place of UnityEngine.Random
//
// Where the code says System.Random or UnityEngine.Random in full, a `using` changes nothing. Replace those names.
//
// It records under `reroll trace` and `reroll check`, or after Reroll.Trace.Start("game.trace").
// At other times each call goes straight to the real generator.
#pragma warning disable 109 // `new` hides a member that only later versions of .NET have

using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;
using System.Threading;
using File_ = System.Runtime.CompilerServices.CallerFilePathAttribute;
using Line_ = System.Runtime.CompilerServices.CallerLineNumberAttribute;

namespace Reroll
{
    /// <summary>System.Random, with the same results.</summary>
    public class Random : System.Random
    {
        static readonly Random shared = new Random(new Generator("Random.Shared"));
        static int guids;
        readonly Generator generator;
        System.Random real;

        public Random([File_] string file = "", [Line_] int line = 0)
        {
            generator = Generator.Numbered("Random(" + Path.GetFileName(file) + ":" + line + ")");
            real = Unseeded(file, line);
        }

        public Random(int Seed, [File_] string file = "", [Line_] int line = 0)
        {
            real = new System.Random(Seed);
            for (int count = 0; count < Trace.SkippedDraws; count++) real.Next();
            generator = Generator.Numbered("Random(" + Trace.Text(Seed) + ")");
            generator.Record("seed", "Random(" + Trace.Text(Seed) + ")", "", file, line);
        }

        Random(Generator generator) { this.generator = generator; }

        public static new Random Shared { get { return shared; } }

        /// <summary>Guid.NewGuid, which `reroll check` can hold still.</summary>
        public static Guid NewGuid([File_] string file = "", [Line_] int line = 0)
        {
            if (!Trace.IsChecking) return Guid.NewGuid();
            var bytes = new byte[16];
            new System.Random(Trace.Seed("guid", Interlocked.Increment(ref guids), file, line)).NextBytes(bytes);
            // These bits mark it as a random UUID: version 4, and the standard variant.
            bytes[7] = (byte)(bytes[7] & 15 | 64);
            bytes[8] = (byte)(bytes[8] & 63 | 128);
            return new Guid(bytes);
        }

        System.Random Unseeded(string file, int line)
        {
            generator.Record("entropy", "Random()", "", file, line);
            if (!Trace.IsChecking) return new System.Random();
            return new System.Random(Trace.Seed("unseeded", generator.Digest, file, line));
        }

        // Make and record one draw. `count` says how many of the arguments a and b the call has. The lock keeps the
        // threads' draws in their true order. Shared gets its real generator at its first draw, which is then its site.
        T Draw<T>(string name, int count, long a, long b, Func<System.Random, long, long, T> draw, string file, int line)
        {
            if (!Trace.IsOn && this != shared) return draw(real, a, b);
            lock (generator)
            {
                if (real == null) real = Unseeded(file, line);
                T result = draw(real, a, b);
                if (!Trace.IsOn) return result;
                string given = count == 0 ? "" : count == 1 ? Trace.Text(a) : Trace.Text(a) + ", " + Trace.Text(b);
                generator.Record("draw", name + "(" + given + ")", Trace.Text(result), file, line);
                return result;
            }
        }

        // The compiler prefers these to the overrides, and fills in the caller's file and line.
        public int Next([File_] string file = "", [Line_] int line = 0)
        {
            return Draw("Next", 0, 0, 0, (r, a, b) => r.Next(), file, line);
        }

        public int Next(int maxValue, [File_] string file = "", [Line_] int line = 0)
        {
            return Draw("Next", 1, maxValue, 0, (r, a, b) => r.Next((int)a), file, line);
        }

        public int Next(int minValue, int maxValue, [File_] string file = "", [Line_] int line = 0)
        {
            return Draw("Next", 2, minValue, maxValue, (r, a, b) => r.Next((int)a, (int)b), file, line);
        }

        public double NextDouble([File_] string file = "", [Line_] int line = 0)
        {
            return Draw("NextDouble", 0, 0, 0, (r, a, b) => r.NextDouble(), file, line);
        }

        public void NextBytes(byte[] buffer, [File_] string file = "", [Line_] int line = 0)
        {
            if (buffer == null) throw new ArgumentNullException("buffer");
            Draw("NextBytes", 1, buffer.Length, 0, (r, a, b) => { r.NextBytes(buffer); return buffer; }, file, line);
        }

        // Code that knows it only as a System.Random comes through these, and its draws have no site.
        public override int Next() { return Next("", 0); }
        public override int Next(int maxValue) { return Next(maxValue, "", 0); }
        public override int Next(int minValue, int maxValue) { return Next(minValue, maxValue, "", 0); }
        public override double NextDouble() { return NextDouble("", 0); }
        public override void NextBytes(byte[] buffer) { NextBytes(buffer, "", 0); }
        protected override double Sample() { return NextDouble("", 0); }

#if NETCOREAPP2_1_OR_GREATER || NETSTANDARD2_1 || NET_STANDARD_2_1
        public override void NextBytes(Span<byte> buffer)
        {
            var bytes = new byte[buffer.Length];
            NextBytes(bytes, "", 0);
            new Span<byte>(bytes).CopyTo(buffer);
        }
#endif

#if NET6_0_OR_GREATER
        public long NextInt64([File_] string file = "", [Line_] int line = 0)
        {
            return Draw("NextInt64", 0, 0, 0, (r, a, b) => r.NextInt64(), file, line);
        }

        public long NextInt64(long maxValue, [File_] string file = "", [Line_] int line = 0)
        {
            return Draw("NextInt64", 1, maxValue, 0, (r, a, b) => r.NextInt64(a), file, line);
        }

        public long NextInt64(long minValue, long maxValue, [File_] string file = "", [Line_] int line = 0)
        {
            return Draw("NextInt64", 2, minValue, maxValue, (r, a, b) => r.NextInt64(a, b), file, line);
        }

        public float NextSingle([File_] string file = "", [Line_] int line = 0)
        {
            return Draw("NextSingle", 0, 0, 0, (r, a, b) => r.NextSingle(), file, line);
        }

        public override long NextInt64() { return NextInt64("", 0); }
        public override long NextInt64(long maxValue) { return NextInt64(maxValue, "", 0); }
        public override long NextInt64(long minValue, long maxValue) { return NextInt64(minValue, maxValue, "", 0); }
        public override float NextSingle() { return NextSingle("", 0); }
#endif
    }

#if UNITY_5_3_OR_NEWER
    /// <summary>UnityEngine.Random, with the same results.</summary>
    public static class UnityRandom
    {
        static readonly Generator generator = new Generator("UnityEngine.Random");
        static bool hasBegun;

        public static void InitState(int seed, [File_] string file = "", [Line_] int line = 0)
        {
            hasBegun = true;
            UnityEngine.Random.InitState(seed);
            for (int count = 0; count < Trace.SkippedDraws; count++) UnityEngine.Random.Range(0, 2);
            generator.Record("seed", "InitState(" + Trace.Text(seed) + ")", "", file, line);
        }

        public static UnityEngine.Random.State state
        {
            get { return UnityEngine.Random.state; }
            set
            {
                UnityEngine.Random.state = value;
                generator.Record("note", "state is set", "", "", 0);
            }
        }

        public static int Range(int min, int max, [File_] string file = "", [Line_] int line = 0)
        {
            if (!Trace.IsOn) return UnityEngine.Random.Range(min, max);
            return Draw(Call("Range", min, max), () => UnityEngine.Random.Range(min, max), file, line);
        }

        public static float Range(float min, float max, [File_] string file = "", [Line_] int line = 0)
        {
            if (!Trace.IsOn) return UnityEngine.Random.Range(min, max);
            return Draw(Call("Range", min, max), () => UnityEngine.Random.Range(min, max), file, line);
        }

        public static UnityEngine.Color ColorHSV(
            float hueMin = 0, float hueMax = 1, float saturationMin = 0, float saturationMax = 1, float valueMin = 0,
            float valueMax = 1, float alphaMin = 1, float alphaMax = 1, [File_] string file = "", [Line_] int line = 0)
        {
            return Draw("ColorHSV()", () => UnityEngine.Random.ColorHSV(
                hueMin, hueMax, saturationMin, saturationMax, valueMin, valueMax, alphaMin, alphaMax), file, line);
        }

        // A property is not told its caller, so these look at the stack, which is slower.
        public static float value { get { return Draw("value()", () => UnityEngine.Random.value); } }
        public static UnityEngine.Vector2 insideUnitCircle
        {
            get { return Draw("insideUnitCircle()", () => UnityEngine.Random.insideUnitCircle); }
        }
        public static UnityEngine.Vector3 insideUnitSphere
        {
            get { return Draw("insideUnitSphere()", () => UnityEngine.Random.insideUnitSphere); }
        }
        public static UnityEngine.Vector3 onUnitSphere
        {
            get { return Draw("onUnitSphere()", () => UnityEngine.Random.onUnitSphere); }
        }
        public static UnityEngine.Quaternion rotation
        {
            get { return Draw("rotation()", () => UnityEngine.Random.rotation); }
        }
        public static UnityEngine.Quaternion rotationUniform
        {
            get { return Draw("rotationUniform()", () => UnityEngine.Random.rotationUniform); }
        }

        static string Call(string name, object min, object max)
        {
            return name + "(" + Trace.Text(min) + ", " + Trace.Text(max) + ")";
        }

        static T Draw<T>(string call, Func<T> draw, string file = "", int line = 0)
        {
            if (!Trace.IsOn) return draw();
            if (line == 0) FindCaller(ref file, ref line);
            if (!hasBegun)
            {
                hasBegun = true;
                generator.Record("entropy", "startup()", "", file, line);
                if (Trace.IsChecking) UnityEngine.Random.InitState(Trace.Seed("unseeded", 0, file, line));
            }
            T result = draw();
            generator.Record("draw", call, Trace.Text(result), file, line);
            return result;
        }

        static void FindCaller(ref string file, ref int line)
        {
            foreach (var frame in new System.Diagnostics.StackTrace(true).GetFrames() ?? new System.Diagnostics.StackFrame[0])
            {
                var method = frame.GetMethod();
                if (method == null || method.DeclaringType == typeof(UnityRandom)) continue;
                line = frame.GetFileLineNumber();
                file = line > 0 ? frame.GetFileName() : "";
                return;
            }
        }
    }
#endif

    /// <summary>The real clocks, except under `reroll check`, which pins and varies them.</summary>
    public static class Clock
    {
        // Time passes as a thread reads the clock, and so another thread's timing cannot move it.
        [ThreadStatic] static long reads, drift;

        public static DateTime UtcNow([File_] string file = "", [Line_] int line = 0)
        {
            if (!Trace.IsChecking) return DateTime.UtcNow;
            long variant = Trace.Use("clock", file, line);
            long start = Trace.Number("REROLL_EPOCH") + (variant == 0 ? 0 : Trace.Number("REROLL_LEAP"));
            long ticks = start * TimeSpan.TicksPerSecond + Elapsed(variant);
            Trace.ListReading(ticks, file, line);
            return new DateTime(1970, 1, 1, 0, 0, 0, DateTimeKind.Utc).AddTicks(ticks);
        }

        public static DateTime Now([File_] string file = "", [Line_] int line = 0)
        {
            return UtcNow(file, line).ToLocalTime();
        }

        public static int TickCount([File_] string file = "", [Line_] int line = 0)
        {
            if (!Trace.IsChecking) return Environment.TickCount;
            long variant = Trace.Use("clock", file, line);
            // It starts at an arbitrary count, and each variant a little over a second earlier.
            long milliseconds = 2000000 - variant * 1137 + Elapsed(variant) / TimeSpan.TicksPerMillisecond;
            Trace.ListReading(milliseconds * TimeSpan.TicksPerMillisecond, file, line);
            return (int)milliseconds;
        }

#if UNITY_5_3_OR_NEWER
        public static float DeltaTime([File_] string file = "", [Line_] int line = 0)
        {
            return Trace.IsChecking ? (1 + Trace.Use("clock", file, line)) / 60f : UnityEngine.Time.deltaTime;
        }
#endif

        // The ticks since the start. Each reading takes a millisecond. A freed clock runs faster by 3/8 for each of its
        // number, and unevenly, so that no sum of steps is in proportion to the time. The primes only scramble the count.
        static long Elapsed(long variant)
        {
            long step = ++reads % 1009;
            drift += step * step * 7919 % 1009 * 10;
            return reads * TimeSpan.TicksPerMillisecond * (8 + 3 * variant) / 8 + variant * drift;
        }
    }

    /// <summary>A stream of the trace.</summary>
    sealed class Generator
    {
        static readonly Dictionary<string, int> counts = new Dictionary<string, int>();
        readonly string name;
        Thread owner; // the first to draw since the last seeding

        public Generator(string name) { this.name = name; }

        // A new stream. The second of the same name gets "#2", and so on.
        public static Generator Numbered(string name)
        {
            if (!Trace.IsOn) return new Generator(name);
            lock (counts)
            {
                int count;
                counts.TryGetValue(name, out count);
                counts[name] = ++count;
                return new Generator(count == 1 ? name : name + "#" + count);
            }
        }

        // A hash of the name that is the same in every run, as string.GetHashCode is not in .NET.
        public int Digest
        {
            get
            {
                int digest = 0;
                foreach (char each in name) digest = unchecked(digest * 31 + each);
                return digest;
            }
        }

        // Write an event. A draw by another thread than the first since the last seeding fills in the field "shared".
        public void Record(string kind, string call, string result, string file, int line)
        {
            if (!Trace.IsOn) return;
            Thread thread = Thread.CurrentThread;
            owner = kind == "draw" ? owner ?? thread : null;
            string label = thread.ManagedThreadId == 1 ? "" : Trace.Text(thread.Name ?? "thread-" + thread.ManagedThreadId);
            string sharer = owner == null || owner == thread ? "" : label == "" ? "main" : label;
            Trace.Write(string.Join("\t", kind, name, "", call, result, sharer, Trace.Site(file, line), label));
        }
    }

    /// <summary>The trace, and what `reroll check` asks for through the REROLL_ variables.</summary>
    public static class Trace
    {
        static readonly object gate = new object();
        static readonly string folder = Environment.CurrentDirectory + Path.DirectorySeparatorChar;
        static readonly string usesPath = Environment.GetEnvironmentVariable("REROLL_USES");
        static readonly string readingsPath = Environment.GetEnvironmentVariable("REROLL_READINGS");
        static readonly string only = Environment.GetEnvironmentVariable("REROLL_ONLY");
        static readonly Dictionary<string, int> variants = new Dictionary<string, int>();
        static readonly HashSet<string> uses = new HashSet<string>();
        static readonly string outPath = Environment.GetEnvironmentVariable("REROLL_OUT");
        static readonly Dictionary<string, int> readings = new Dictionary<string, int>(); // how many, by site
        const int MaxListed = 100000; // readings at one site; a loop that waits may make any number
        static FileStream output;

        static Trace()
        {
            if (string.IsNullOrEmpty(outPath)) return;
            foreach (string pair in (Environment.GetEnvironmentVariable("REROLL_VARIANTS") ?? "").Split(','))
            {
                string[] parts = pair.Split('=');
                if (parts.Length == 2) variants[parts[0]] = int.Parse(parts[1], CultureInfo.InvariantCulture);
            }
            // The first process takes the trace's own name, and its children take numbered ones.
            for (int child = 0; output == null; child++)
            {
                string path = child == 0 ? outPath : Path.ChangeExtension(outPath, "child" + child + Path.GetExtension(outPath));
                try { Open(path, FileMode.CreateNew); }
                catch (IOException) { if (!File.Exists(path)) throw; }
            }
        }

        public static bool IsOn { get { return output != null; } }
        internal static bool IsChecking { get { return variants.Count > 0; } }

        // `check` asks whether the output follows the seeds by skipping so many draws after each seeding.
        internal static int SkippedDraws { get { return variants.ContainsKey("seeds") ? 97 : 0; } }

        /// <summary>Record to this file, as from an editor. It does nothing if Reroll started the game.</summary>
        public static void Start(string path)
        {
            if (!string.IsNullOrEmpty(outPath)) return;
            Stop();
            Open(path, FileMode.Create);
        }

        public static void Stop()
        {
            lock (gate)
            {
                Write("end");
                if (output != null) output.Dispose();
                output = null;
            }
        }

        /// <summary>Mark the beginning of a frame or a turn.</summary>
        public static void Frame(object label)
        {
            if (IsOn) Write("frame\t" + Text(label));
        }

        /// <summary>Record a value that must be the same in every run.</summary>
        public static void Checkpoint(string name, object value, [File_] string file = "", [Line_] int line = 0)
        {
            if (IsOn) new Generator("checkpoints").Record("state", Text(name), Outline(value), file, line);
        }

        // Text may be a password, so anything but a number shows only its type and a digest of the whole.
        static string Outline(object value)
        {
            if (value == null || value is Enum || value is decimal || value.GetType().IsPrimitive) return Text(value);
            using (var hash = System.Security.Cryptography.SHA256.Create())
            {
                string digest = BitConverter.ToString(hash.ComputeHash(Encoding.UTF8.GetBytes(InFull(value, 0))), 0, 6);
                return "<" + value.GetType().Name + "> #" + digest.Replace("-", "").ToLowerInvariant();
            }
        }

        // The value with all of its items as text. The limit on depth ends cycles.
        static string InFull(object value, int depth)
        {
            var items = value as System.Collections.IEnumerable;
            if (items == null || value is string || depth > 20) return Text(value);
            var text = new StringBuilder("[");
            foreach (object item in items) text.Append(InFull(item, depth + 1)).Append(", ");
            return text.Append("]").ToString();
        }

        /// <summary>Record a result of the game's own generator, and return it.</summary>
        public static T Draw<T>(string stream, T result, [File_] string file = "", [Line_] int line = 0)
        {
            if (IsOn) new Generator(Text(stream)).Record("draw", "draw()", Text(result), file, line);
            return result;
        }

        // Begin the trace. The file has no buffer, so that a kill or a crash loses nothing.
        static void Open(string path, FileMode mode)
        {
            output = new FileStream(path, mode, FileAccess.Write, FileShare.Read, 1);
            Write("reroll trace 1\tcsharp");
            AppDomain.CurrentDomain.ProcessExit += (sender, arguments) => Stop();
        }

        internal static void Write(string line)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(line + "\n");
            lock (gate)
            {
                if (output == null) return;
                output.Write(bytes, 0, bytes.Length);
                output.Flush();
            }
        }

        internal static string Site(string file, int line)
        {
            if (line == 0) return "";
            bool isInside = file.StartsWith(folder, StringComparison.Ordinal);
            return (isInside ? file.Substring(folder.Length) : file) + ":" + line;
        }

        internal static string Text(object value)
        {
            if (value is double) return ((double)value).ToString("G17", CultureInfo.InvariantCulture);
            if (value is float) return ((float)value).ToString("G9", CultureInfo.InvariantCulture);
            var bytes = value as byte[];
            if (bytes != null) return BitConverter.ToString(bytes, 0, Math.Min(bytes.Length, 32));
            string text = Convert.ToString(value, CultureInfo.InvariantCulture) ?? "";
            return text.Replace('\t', ' ').Replace('\n', ' ').Replace('\r', ' ');
        }

        // Report a use of a source of chance, and return the variant that applies to it.
        internal static int Use(string source, string file, int line)
        {
            string site = Site(file, line);
            lock (gate)
            {
                if (uses.Add(source + "\t" + site)) Append(usesPath, source + "\t" + site);
            }
            int variant;
            variants.TryGetValue(source, out variant);
            return only == null || only.Contains("|" + site + "|") ? variant : 0;
        }

        internal static long Number(string variable)
        {
            return long.Parse(Environment.GetEnvironmentVariable(variable) ?? "0", CultureInfo.InvariantCulture);
        }

        internal static void ListReading(long ticks, string file, int line)
        {
            string site = Site(file, line);
            lock (gate)
            {
                int count;
                readings.TryGetValue(site, out count);
                readings[site] = count + 1;
                if (count < MaxListed) Append(readingsPath, site + "\t" + Text(ticks) + "e-7");
            }
        }

        static void Append(string path, string line)
        {
            if (path == null) return;
            using (var stream = new FileStream(path, FileMode.Append, FileAccess.Write, FileShare.ReadWrite))
            using (var writer = new StreamWriter(stream))
                writer.Write(line + "\n");
        }

        // The seed for a source's use number `which`. SplitMix64 mixes it, since neighbouring seeds give like results.
        internal static int Seed(string source, int which, string file, int line)
        {
            unchecked
            {
                ulong x = ((ulong)Use(source, file, line) << 32 | (uint)which) + 0x9e3779b97f4a7c15;
                x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
                x = (x ^ x >> 27) * 0x94d049bb133111eb;
                return (int)(x >> 33);
            }
        }
    }
}
