// The network of the board demo: a real-life fat-tree of six 4-port switches, with an fl_demo_host
// at each of its eight nodes. The outputs are those of the hosts, by node.
module fl_hot_spot #(
  parameter int Queuing = fl_pkg::OneQueue
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic             run_i,
  output logic [7:0][19:0] sent_o,
  output logic [7:0][19:0] received_o,
  output logic [7:0][3:0]  bad_o
);

  logic [7:0] post_valid_i, post_ready_o, post_entry_o, fetch_valid_o, fetch_head_o, fetch_entry_o;
  logic [7:0] recv_valid_o, recv_head_o, fetch_again_o;
  logic [7:0][2:0] post_destination_i;
  logic [7:0][3:0] fetch_user_i;
  logic [7:0][7:0] fetch_data_i, recv_data_o;
  logic [7:0][13:0] recv_header_o;
  logic [7:0][1:0] live_o;
  fl_pkg::errors_t [7:0] error_o;
  fl_pkg::body_t [7:0] fetch_body_o;
  fl_pkg::index_t [7:0] fetch_index_o;

  fl_fat_tree #(
    .Radix        (2),
    .Stages       (2),
    .TopRadix     (4),
    .Queuing      (Queuing),
    .BufferFlits  (16),
    .PacketFlits  (2),
    .CamLines     (2),
    .DetectPackets(3),
    .XoffPackets  (2),
    .XonPackets   (1),
    .Entries      (2),
    .SizeWidth    (5),
    .UserWidth    (4),
    .DataWidth    (8)
  ) u_tree (.*, .salt_i('0), .post_class_i('0), .post_flits_i({8{5'd2}}), .recv_ready_i('1));

  for (genvar n = 0; n < 8; n++) begin : g_node
    fl_demo_host #(.Node(n)) u_host (
      .clk_i,
      .rst_i,
      .run_i,
      .post_valid_o      (post_valid_i[n]),
      .post_ready_i      (post_ready_o[n]),
      .post_entry_i      (post_entry_o[n]),
      .post_destination_o(post_destination_i[n]),
      .fetch_valid_i     (fetch_valid_o[n]),
      .fetch_head_i      (fetch_head_o[n]),
      .fetch_entry_i     (fetch_entry_o[n]),
      .fetch_user_o      (fetch_user_i[n]),
      .fetch_data_o      (fetch_data_i[n]),
      .recv_valid_i      (recv_valid_o[n]),
      .recv_head_i       (recv_head_o[n]),
      .recv_header_i     (recv_header_o[n]),
      .recv_data_i       (recv_data_o[n]),
      .sent_o            (sent_o[n]),
      .received_o        (received_o[n]),
      .bad_o             (bad_o[n])
    );
  end

  logic unused;
  assign unused = ^{live_o, error_o, fetch_body_o, fetch_again_o, fetch_index_o};

endmodule
